import { History } from './history.ts'
import { comeToRest } from './rest.ts'

export const pinned = (timeout: string) => ({ sessionTimeout: { min: timeout, initial: timeout, max: timeout } })

/** Every process starts and stops in the same times. */
export const timed =
  (change = {}) =>
  () => ({ startMs: 500, joinMs: 200, threadMs: 0, closeMs: 100, exitMs: 100, goneMs: 100, reportMs: 50, ...change })

/** Two pods at rest, with nothing left to chance that matters. The witness throws as soon as a promise is broken. */
export async function groupAtRest({ spec = {}, set = {}, options = {}, ...setting } = {}) {
  const plain = {
    protocol: 'Classic',
    mode: 'Env',
    spares: 0,
    containers: undefined,
    patience: '6s',
    readinessGate: {},
    hold: {},
    instanceIdTemplate: undefined,
  }
  const history = new History(1, options, {
    spec: { ...plain, ...pinned('20s'), ...spec },
    layout: 'alone',
    identity: 'injected',
    channel: true,
    stockBackoff: false,
    skewMs: 0,
    assignor: 'range',
    threads: 1,
    lookalike: false,
    sets: [{ name: 'app', replicas: 2, start: 0, ordered: false, ...set }],
    ...setting,
  })
  await comeToRest(history)
  const { operator, witness, stage, sets } = history
  const seat = (pod: string) => history.status.seats.find((each) => each.pod === pod)
  return { history, operator, witness, stage, seat, set: sets[0], last: [...sets[0].pods.values()].at(-1) }
}

export const diagnosed = ({ status }: History) => status.diagnoses.map(({ reason }) => reason)
