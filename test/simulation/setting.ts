import { assignorNames } from '../../simulator/group/assignors.ts'
import type { Dice } from './dice.ts'

const [app, helper] = [
  { name: 'app', consumes: true },
  { name: 'shipper', consumes: false },
]

/** The containers of a pod. */
export const layouts = {
  alone: [app],
  helper: [app, helper],
  helperFirst: [helper, app],
  mesh: [{ name: 'istio-proxy', consumes: false }, app],
  twoApps: [app, { name: 'other', consumes: true }],
}

/** All that stays the same throughout a history. */
export function drawSetting({ pick, chance, between }: Dice, wantedSpares?: number) {
  const protocol = chance(0.65) ? 'Classic' : 'Consumer'
  const spares = wantedSpares ?? pick([0, 0, 0, 0, 0, 0, 1, 1, 2])
  const mode = spares === 0 && chance(0.6) ? 'Env' : 'Proxy'
  const layout = chance(0.5) ? 'alone' : pick(['helper', 'helperFirst', 'mesh', 'twoApps'])
  // Under KIP-848 the timeout alone has to cover a restart.
  const timeout = `${protocol === 'Classic' ? between(6, 14) : between(16, 20)}s`
  const set = (name: string, replicas: number) => ({ name, replicas, start: pick([0, 0, 0, 9]), ordered: chance(0.5) })
  const byPodName = chance(0.35)
  return {
    spec: {
      protocol,
      mode,
      spares,
      sessionTimeout: { min: timeout, initial: timeout, max: pick([timeout, '25s']) },
      hold: { enabled: chance(0.9), max: '20s' },
      patience: `${between(6, 9)}s`,
      readinessGate: { enabled: chance(0.85), deadline: '12s' },
      instanceIdTemplate: byPodName ? '{pod}' : undefined,
      containers: layout.startsWith('helper') && chance(0.25) ? ['app'] : undefined,
    },
    layout,
    /** Behind a sidecar, a client need not pass its id on. One that does not says that it leaves when it closes. */
    identity: mode === 'Proxy' && chance(0.7) ? 'none' : 'injected',
    /** Whether the sidecars can reach the operator. */
    channel: chance(spares > 0 ? 0.9 : 0.7),
    /** The kubelet's own backoff starts at 10 s. */
    stockBackoff: chance(0.5),
    /** How far the operator's clock is ahead of all others. */
    skewMs: pick([0, 0, 5000, -5000, -60_000]),
    // Kafka Streams cannot be parked, and a storm may add spares to any group in Proxy mode.
    assignor: pick(assignorNames.filter((name) => name !== 'stream' || mode === 'Env')),
    threads: pick([1, 1, 2]),
    sets: [set('app', between(1, 3) + spares), ...(chance(0.25) ? [set(pick(['app-canary', 'app1']), 1)] : [])],
    /** Somebody else's StatefulSet is in the group. Its pod app-1-0 looks like thread 0 of our app-1. */
    lookalike: chance(0.2),
  }
}
