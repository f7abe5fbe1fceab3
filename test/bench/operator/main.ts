// The installed operator with no groups, 100 and 1,000. It leaves 10,000 pods behind, so it goes last on a lab.
import { Agent, request } from 'node:https'
import type { Socket } from 'node:net'
import { json, text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { kube, open, ref } from '../../e2e/harness/kube.ts'
import { RELEASE } from '../../e2e/harness/operator.ts'
import { forwardPort } from '../../e2e/harness/port-forward.ts'
import { until } from '../../e2e/harness/until.ts'
import { percentile, REPEATS, save, shown, spreads } from '../results.ts'
import { startBroker } from './broker.ts'
import { timeCommands } from './commands.ts'
import { addGroup, addNamespace, type FleetGroup, PODS, timeReleases } from './fleet.ts'
import { reportFor } from './sidecars.ts'

const SIZES = (process.env.SIZES ?? '0,100,1000').split(',').map(Number)
const GROUPS_PER_NAMESPACE = 50
/** Once the last size is measured, the sidecars of this many groups report too. */
const REPORTING_GROUPS = 100
const SAMPLES = 100
const WINDOW_SECONDS = 30
/** A group is polled less often once it has not changed for a minute. */
const SETTLE_SECONDS = 65
const WRITTEN =
  /^apiserver_request_total\{.*resource="(consumergroups|events|pods|secrets|mutatingwebhookconfigurations)".*verb="(POST|PUT|PATCH|APPLY|DELETE)"/

const run = `fleet-${Date.now().toString(36)}`
const broker = await startBroker(process.env.LAB_ADDRESS!, PODS)
const { holderIdentity } = (await kube.get(ref('Lease', RELEASE, RELEASE))).spec
const ended = new AbortController()
const [httpPort, webhookPort] = await Promise.all(
  [8080, 9443].map((port) => forwardPort(ref('Pod', RELEASE, holderIdentity), port, ended.signal)),
)

const total = (metrics: string, series: RegExp) =>
  metrics.split('\n').reduce((sum, line) => sum + (series.test(line) ? Number(line.split(' ').at(-1)) : 0), 0)
const scrape = async () => (await fetch(`http://127.0.0.1:${httpPort}/metrics`)).text()

async function counters() {
  const own = await scrape()
  return {
    at: performance.now(),
    memory: total(own, /^process_resident_memory_bytes/),
    cpu: total(own, /^process_cpu_seconds_total/),
    gc: total(own, /^nodejs_gc_duration_seconds_sum/),
    lag: total(own, /^nodejs_eventloop_lag_p99_seconds/),
    writes: total(await text(await open('/metrics')), WRITTEN),
    requests: { ...broker.requests },
  }
}

/** The window includes one scrape. */
async function atRest() {
  const before = await counters()
  await sleep(WINDOW_SECONDS * 1000)
  const after = await counters()
  const perSecond = (count) => count / ((after.at - before.at) / 1000)
  const asked = (keys) =>
    perSecond(keys.reduce((sum, key) => sum + (after.requests[key] ?? 0) - (before.requests[key] ?? 0), 0))
  const probes = asked([14])
  return {
    megabytes: after.memory / 1e6,
    millicores: perSecond(after.cpu - before.cpu) * 1000,
    gcMillicores: perSecond(after.gc - before.gc) * 1000,
    eventLoopP99Ms: after.lag * 1000,
    kubernetesWrites: after.writes - before.writes,
    probesPerSecond: probes,
    otherRequestsPerSecond: asked(Object.keys(after.requests)) - probes,
  }
}

// The webhook is asked at a forwarded port, so its certificate is for another name.
const agent = new Agent({ keepAlive: true, rejectUnauthorized: false })
async function timeAdmission(pod) {
  const body = JSON.stringify({ request: { uid: 'bench', namespace: pod.metadata.namespace, object: pod } })
  const askedAt = performance.now()
  const options = { agent, method: 'POST', headers: { 'content-type': 'application/json' } }
  const answer: any = await json(
    await new Promise((resolve) => request(`https://127.0.0.1:${webhookPort}/inject`, options, resolve).end(body)),
  )
  if (!answer.response.patch) throw new Error('The webhook injected nothing.')
  return performance.now() - askedAt
}

const isReady = ({ status }) => status.conditions?.[0].status === 'True'
let probes = 0
async function latencies() {
  const [releases, admissions] = [[] as any[], [] as number[]]
  while (releases.length < SAMPLES) {
    const name = `probe${probes++}`
    const group = await addGroup(broker, run, name, true)
    await until('the group to be Ready', async () => isReady(await kube.get(ref('ConsumerGroup', run, name))))
    for (const pod of [...group.pods, ...group.pods, ...group.pods])
      admissions.push(await sleep(17).then(() => timeAdmission(pod)))
    releases.push(...(await timeReleases(broker, group)))
  }
  const both = (name, times) => ({
    [`${name}P50Ms`]: percentile(times, 0.5),
    [`${name}P99Ms`]: percentile(times, 0.99),
  })
  const timed = (name) =>
    both(
      name,
      releases.map((each) => each[`${name}Ms`]),
    )
  return { ...timed('release'), ...timed('report'), ...both('admission', admissions) }
}

let groups = 0
const reporting: FleetGroup[] = []
async function growTo(size: number) {
  for (; groups < size; groups += 10) {
    const namespace = `${run}-${Math.floor(groups / GROUPS_PER_NAMESPACE)}`
    if (groups % GROUPS_PER_NAMESPACE === 0) await addNamespace(namespace)
    const added = await Promise.all(
      Array.from({ length: 10 }, (_, index) => addGroup(broker, namespace, `app${groups + index}`)),
    )
    if (groups < REPORTING_GROUPS) reporting.push(...added)
    if (groups % 100 === 0) console.error(`${groups + 10} groups`)
  }
  const ready = new RegExp(`^seatkeeper_group_condition\\{namespace="${run}-.*condition="Ready"`)
  await until('every group to be Ready', async () => total(await scrape(), ready) === size, { intervalMs: 5000 })
  await sleep((size > 0 ? SETTLE_SECONDS : 5) * 1000)
}

await addNamespace(run)
const sizes = {}
/** Each step has all its repeats before the next, since timing releases disturbs an operator that is to be at rest. */
async function measure(name: string | number, ...steps: (() => Promise<object>)[]) {
  const repeats = Array.from({ length: REPEATS }, () => ({}))
  for (const step of steps) for (const figures of repeats) Object.assign(figures, await step())
  sizes[name] = spreads(repeats)
  save('operator', { repeats: REPEATS, podsPerGroup: PODS, sizes })
  console.log(`Groups: ${name}`)
  console.table(Object.fromEntries(Object.entries(sizes[name]).map(([name, figure]: any) => [name, shown(figure)])))
}

for (const size of SIZES) {
  await growTo(size)
  const isEnd = size === SIZES[0] || size === SIZES.at(-1)
  await measure(size, atRest, timeCommands, ...(isEnd ? [latencies] : []))
}

const leader = await kube.get(ref('Pod', RELEASE, holderIdentity))
const { webhooks } = await kube.get(ref('MutatingWebhookConfiguration', undefined, RELEASE))
const sockets: Socket[] = []
for (const group of reporting)
  sockets.push(...(await reportFor(group, leader, atob(webhooks[0].clientConfig.caBundle))))
await sleep(WINDOW_SECONDS * 1000)
await measure(`${groups}, with ${sockets.length} sidecars`, atRest)
if (sockets.some(({ destroyed }) => destroyed)) throw new Error('The operator dropped a sidecar.')
await broker.close()
ended.abort()
process.exit()
