// The operator's replicas. Only serial tests may disturb them.
import { text } from 'node:stream/consumers'
import { execa } from 'execa'
import { NODES } from '../../lab/clusters/cluster.ts'
import { inLab } from '../../lab/places.ts'
import { isReady } from './app.ts'
import { kube, open, pathOf, ref } from './kube.ts'
import { operatorPods, RELEASE } from './operator.ts'
import { until } from './until.ts'

/** The value of one series on one pod, or undefined if it has none. */
export async function metricOf({ metadata }: any, series: string, port = 8080) {
  const page = await text(
    await open(`${pathOf(ref('Pod', metadata.namespace, `${metadata.name}:${port}`))}/proxy/metrics`),
  )
  const line = page.split('\n').find((each) => each.startsWith(`${series} `))
  return line === undefined ? undefined : Number(line.slice(series.length))
}

export const leaseHolder = async (): Promise<string> =>
  (await kube.get(ref('Lease', RELEASE, RELEASE))).spec.holderIdentity

/** Waits for two Ready replicas of which one leads, and returns that one. */
export const untilLeader = () =>
  until('two replicas and a leader', async () => {
    const [pods, holder] = [await operatorPods(), await leaseHolder()]
    const leader = pods.find(({ metadata }) => metadata.name === holder)
    return pods.length === 2 && pods.every(isReady) && (await metricOf(leader, 'seatkeeper_leader')) === 1 && leader
  })

export const scaleOperator = (replicas: number) =>
  kube.patch(ref('Deployment', RELEASE, RELEASE), { spec: { replicas } })

/** Changes when a replica's process is started again. */
export const operatorProcesses = async () =>
  (await operatorPods()).map(({ status }) => status.containerStatuses[0].containerID).sort()

/**
 * Drops every packet of the replicas' open connections to the API server, as a load balancer that has forgotten them
 * does. New connections work. Returns the function that fixes it.
 */
export async function silenceApiConnections() {
  const onNode = (...command: string[]) => execa(inLab('on-node'), [NODES[0], ...command])
  const addresses = (await operatorPods()).map(({ status }) => status.podIP)
  const { stdout } = await onNode('ss', '--no-header', '--tcp', '--numeric', 'state', 'established', 'sport', '6443')
  const rules = [...stdout.matchAll(/([\d.]+)\]?:(\d+)\s*$/gm)]
    .filter(([, address]) => addresses.includes(address))
    .flatMap(([, address, port]) => [
      `INPUT --protocol tcp --source ${address} --sport ${port}`,
      `OUTPUT --protocol tcp --destination ${address} --dport ${port}`,
    ])
  if (rules.length === 0) throw new Error(`The API server has no connection from ${addresses}:\n${stdout}`)
  const change = (how: string) =>
    onNode('sh', '-ec', rules.map((rule) => `iptables ${how} ${rule} --jump DROP`).join('\n'))
  await change('--insert')
  return () => change('--delete')
}
