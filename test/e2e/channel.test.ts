import { once } from 'node:events'
import { connect } from 'node:tls'
import { encode } from '../../channel/peer.ts'
import { FrameSplitter } from '../../protocol/frames.ts'
import { boundTo, CHANNEL, tokenFor, untilReporting } from './harness/channel.ts'
import { call, RELEASE, ref, test, until } from './harness/index.ts'
import { leaseHolder, metricOf } from './harness/leader.ts'
import { forwardPort } from './harness/port-forward.ts'
import { pinned, releases } from './harness/story.ts'
import { listenInLab } from './harness/turnstile.ts'

const sidecarOf = (pod: any) => pod.spec.initContainers.find(({ name }) => name === 'seatkeeper')
const reportingMetric = (pod: any) => metricOf(pod, 'seatkeeper_sidecar_reporting', 19090)

/** The leader's first answer to a token, from a caller that trusts what the pod was given. */
async function answerTo(token: string, pod: any) {
  const done = new AbortController()
  const port = await forwardPort(ref('Pod', RELEASE, await leaseHolder()), CHANNEL.port, done.signal)
  const ca = sidecarOf(pod).env.find(({ name }) => name === 'SEATKEEPER_OPERATOR_CA').value
  const socket = connect({ host: '127.0.0.1', port, servername: CHANNEL.host, ca })
  socket.write(encode({ type: 'hello', token }))
  const [chunk] = await once(socket, 'data').finally(() => {
    socket.destroy()
    done.abort()
  })
  return JSON.parse(String(new FrameSplitter(chunk.length).push(chunk)[0]))
}

test.concurrent("sidecars report, again after a restart, and only a pod's own token speaks for it", async ({
  scenario,
  expect,
}) => {
  const app = await scenario.deploy('kafkajs', {
    spec: pinned('5m'),
    edit: ({ statefulSet }) => Object.assign(statefulSet.spec.template.spec, { automountServiceAccountToken: false }),
  })
  await untilReporting(scenario, 2)
  const pod = app.pod(0)
  expect(await reportingMetric(pod)).toBe(1)

  await app.signal(0, 'SIGKILL', 'seatkeeper')
  await until('the sidecar to restart', () => app.pod(0).status.initContainerStatuses[0].restartCount === 1)
  await until('it to report again', () => reportingMetric(pod))
  await untilReporting(scenario, 2)

  const refusal = { type: 'refusal', reason: 'TokenRefused' }
  const audiences = [CHANNEL.host]
  expect(await answerTo(await tokenFor(pod, boundTo(pod)), pod)).toEqual(refusal)
  expect(await answerTo(await tokenFor(pod, { audiences }), pod)).toEqual(refusal)
  const own = await tokenFor(pod, { audiences, ...boundTo(pod) })
  expect(await answerTo(own, pod)).toEqual({ type: 'welcome' })

  // With no audience named, the review is the one that the API server makes of its own callers.
  const review = { method: 'POST', body: { spec: { token: own } } }
  expect((await call('/apis/authentication.k8s.io/v1/tokenreviews', review)).status).toMatchObject({
    error: expect.stringContaining('audiences'),
  })

  await app.replace([0])
  await scenario.settled()
  await untilReporting(scenario, 2)
  // The API server remembers a good review for ten seconds, so either check may be the one that refuses.
  expect(await answerTo(own, pod)).toMatchObject({ type: 'refusal' })
})

test.concurrent('with the channel blocked, a rollout keeps every seat and a scale-down releases one', async ({
  scenario,
  expect,
}) => {
  // The lab enforces no network policy, so the operator's name leads these pods to a port that never answers.
  let calls = 0
  const { host: ip } = await listenInLab(scenario, () => calls++, CHANNEL.port)
  const traffic = await scenario.produce()
  const app = await scenario.deploy('kafkajs', {
    spec: pinned('5m'),
    edit: ({ statefulSet }) =>
      Object.assign(statefulSet.spec.template.spec, {
        dnsPolicy: 'None',
        dnsConfig: { nameservers: ['127.0.0.1'] },
        hostAliases: [{ ip, hostnames: [CHANNEL.host, 'kafka.kafka.svc'] }],
      }),
  })
  const rebalances = scenario.group.rebalances()

  await app.restart()
  await scenario.settled()
  expect(scenario.group.rebalances()).toBe(rebalances)
  await untilReporting(scenario, 0, 2)
  expect(await reportingMetric(app.pod(0))).toBe(0)
  expect(calls).toBeGreaterThanOrEqual(4)

  await app.scale(1)
  await scenario.settled()
  expect(releases(scenario).map(({ id }) => id)).toEqual([expect.stringMatching(/\.app\.1$/)])
  await app.untilReady()
  await traffic.audit()
})
