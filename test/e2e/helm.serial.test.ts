import { X509Certificate } from 'node:crypto'
import { execa } from 'execa'
import { installChart } from '../lab/lab.ts'
import { untilReporting } from './harness/channel.ts'
import { instanceIdOf, isReady, kube, operatorPods, RELEASE, ref, test, until } from './harness/index.ts'
import { metricOf, untilLeader } from './harness/leader.ts'
import { pinned } from './harness/story.ts'
import { openTurnstile } from './harness/turnstile.ts'

const SHORT_LIVED = ['--set-json', 'env=[{"name":"SEATKEEPER_CERTIFICATE_LIFETIME","value":"32s"}]']

const expiriesIn = (bundle: string) =>
  bundle.split(/(?=-----BEGIN)/).map((pem) => Date.parse(new X509Certificate(pem).validTo))

/** When each certificate that the API server trusts expires. */
async function trusted() {
  const { webhooks } = await kube.get(ref('MutatingWebhookConfiguration', undefined, RELEASE))
  return expiriesIn(atob(webhooks[0].clientConfig.caBundle))
}

/** The same for those that a pod's sidecar would trust after a restart. */
async function trustedBy({ metadata: { namespace, name, uid } }: any) {
  const read = `fs.readFileSync('/dev/shm/seatkeeper-${uid}/operator-ca.pem', 'utf8')`
  const { stdout } = await execa`kubectl exec -n ${namespace} ${name} -c seatkeeper -- /nodejs/bin/node -p ${read}`
  return expiriesIn(stdout)
}

/** When the certificate that each replica serves expires. */
async function served() {
  const read = (pod: any) => metricOf(pod, 'seatkeeper_certificate_expiry_timestamp_seconds')
  return (await Promise.all((await operatorPods()).map(read))).map((seconds) => seconds! * 1000)
}

test('an upgrade restarts no consumer, a renewal fails no admission, and consumers outlive an uninstall', async ({
  scenario,
  expect,
  onTestFinished,
}) => {
  const { group } = scenario
  onTestFinished(async () => {
    await installChart()
    await untilLeader()
  })
  const [traffic, turnstile] = await Promise.all([scenario.produce(), openTurnstile(scenario)])
  const app = await scenario.deploy('kafkajs', { spec: pinned('5m'), env: turnstile.env })
  const rebalances = group.rebalances()

  const { metadata, spec } = app.manifests.statefulSet.spec.template
  const owner = { apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'app', uid: app.statefulSet.metadata.uid }
  const place = { namespace: scenario.namespace, name: 'app-9', ownerReferences: [{ ...owner, controller: true }] }
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { ...metadata, ...place }, spec }
  /** Asks for a pod again and again until `done`, and returns whether each was injected. */
  async function admissionsUntil(what: string, done: () => unknown) {
    const injected: boolean[] = []
    await until(what, async () => {
      injected.push(
        await kube
          .create(pod, { dryRun: true })
          .then(instanceIdOf)
          .then(Boolean, () => false),
      )
      return done()
    })
    return injected
  }

  const replicas = (await operatorPods()).map(({ metadata }) => metadata.uid)
  const upgrade = installChart(...SHORT_LIVED)
  const replaced = async () => (await operatorPods()).every(({ metadata }) => !replicas.includes(metadata.uid))
  expect(await admissionsUntil('new replicas', replaced)).not.toContain(false)
  await upgrade
  await untilReporting(scenario, 2)

  await kube.delete(ref('Secret', RELEASE, `${RELEASE}-webhook`))
  const shortLived = async () => [...(await served()), ...(await trusted())].every((at) => at < Date.now() + 60_000)
  await until('a short-lived certificate', shortLived)
  await until('the API server to trust it', async () => instanceIdOf(await kube.create(pod, { dryRun: true })))
  const first = Math.min(...(await served()))
  const renewed = async () => [...(await served()), ...(await trusted())].every((at) => at > first)
  const injected = await admissionsUntil('the first certificate to be out of use', renewed)
  expect(injected.length).toBeGreaterThan(10)
  expect(injected).not.toContain(false)
  expect((await trustedBy(app.pod(0))).filter((at) => at > first && at < Date.now() + 60_000)).not.toEqual([])

  expect([0, 1].map((ordinal) => app.runs(ordinal).length)).toEqual([1, 1])
  expect(group.rebalances()).toBe(rebalances)

  turnstile.shut('app-2')
  await app.scale(3)
  await turnstile.untilWaiting('app-2')
  expect(app.pod(2).spec.readinessGates).toHaveLength(1)
  expect(isReady(app.pod(2))).toBe(false)
  await execa`helm uninstall ${RELEASE} --namespace ${RELEASE} --wait`
  await until('the gate to open', () => isReady(app.pod(2)))
  turnstile.open('app-2')
  await app.scale(4)
  await scenario.settled()

  expect(instanceIdOf(app.pod(3))).toBeUndefined()
  await until('the new pod to consume', () => traffic.processed().some(({ pod }) => pod === 'app-3'))
  expect([0, 1].map((ordinal) => app.runs(ordinal).length)).toEqual([1, 1])
  await traffic.audit()
})
