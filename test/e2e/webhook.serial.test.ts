import { untilWebhookAnswers } from '../lab/lab.ts'
import { call, instanceIdOf, kube, pathOf, RELEASE, ref, test, until } from './harness/index.ts'

/** Sends the API server to a port on which nothing listens. Returns the function that fixes it. */
async function misdirectWebhook() {
  const configuration = ref('MutatingWebhookConfiguration', undefined, RELEASE)
  const { port } = (await kube.get(configuration)).webhooks[0].clientConfig.service
  async function setPort(value: number) {
    const body = [{ op: 'replace', path: '/webhooks/0/clientConfig/service/port', value }]
    await call(pathOf(configuration), { method: 'PATCH', body, type: 'application/json-patch+json' })
  }
  await setPort(port + 1)
  return () => setPort(port).then(untilWebhookAnswers)
}

test('with the webhook unreachable, one pod is replaced once, the cause is named, and nothing loops', async ({
  scenario,
  expect,
  onTestFinished,
}) => {
  // Emptying the Service would not do: the API server keeps its open connections.
  onTestFinished(await misdirectWebhook())
  const podsEver = () => new Set(scenario.pods.history.map(({ object }) => object.metadata.uid)).size
  const traffic = await scenario.produce()
  const app = await scenario.define('kafkajs')
  await app.createStatefulSet()
  await scenario.settled()

  await app.createResource()

  await until('the reason WebhookUnreachable', () => app.condition()?.reason === 'WebhookUnreachable')
  await scenario.settled()
  // Each change of the spec is one more chance for the operator to evict.
  for (const patience of ['31s', '32s']) {
    await app.configure({ patience })
    await traffic.audit()
  }
  expect(podsEver()).toBe(3)
  expect(app.pods.filter(instanceIdOf)).toEqual([])
})
