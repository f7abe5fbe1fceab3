import { setImmediate as tick } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { ApiError } from '../../../kubernetes/api.ts'
import { Exits, mayExitUnreported } from '../../../operator/kubernetes/exits.ts'

const running = (name) => ({ name, state: 'running', runs: 1 })
const app = running('app')
const pod: any = {
  name: 'app-1',
  uid: 'one',
  deletedAt: 2000,
  containers: [app, running('istio-proxy')],
  initContainers: [],
}
const set = { name: 'app', start: 0, replicas: 1, labelled: true }

test.for([
  ['scaled away with a mesh proxy', {}, {}, [app]],
  [
    'scaled away with a native mesh sidecar',
    { containers: [app], initContainers: [running('linkerd-proxy')] },
    {},
    [app],
  ],
  ['opted out', {}, { replicas: 2, labelled: false }, [app]],
  ['only restarting', {}, { replicas: 2 }, []],
  ['not deleted', { deletedAt: undefined }, {}, []],
  ["alone with Seatkeeper's sidecar", { containers: [app], initContainers: [running('seatkeeper')] }, {}, []],
])('which logs are followed in a pod that is %s', ([, podChange, setChange, followed]: any) => {
  const spec: any = { statefulSets: ['app'] }
  expect(mayExitUnreported({ ...pod, ...podChange }, [{ ...set, ...setChange }], spec)).toEqual(followed)
})

/** The app's state after one pass for each answer of the log endpoint. */
async function after(answers: (boolean | Error)[], uid = 'one') {
  const left = [...answers]
  const endsEmpty = async () => {
    const answer = left.shift() ?? false
    if (answer instanceof Error) throw answer
    return answer
  }
  const exits = new Exits({ endsEmpty, get: async (): Promise<any> => ({ metadata: { uid } }) })
  for (const _ of answers) {
    exits.ask('shop', pod, pod.containers[0])
    await tick()
  }
  return exits.applyTo(pod).containers[0].state
}

test('an app has exited once its log ends empty twice in a row', async () => {
  expect(await after([false, new Error('timed out'), true, true])).toBe('terminated')
})

test('a log that ended once is no exit', async () => {
  expect(await after([true, false, true, new ApiError(500, 'no kubelet')])).toBe('running')
})

test("the log of a successor with the pod's name is no exit", async () => {
  expect(await after([true, true], 'two')).toBe('running')
})

test('without the right to open logs, the operator asks once', async () => {
  expect(await after([new ApiError(403, 'forbidden'), true, true])).toBe('running')
})

test.for([
  [['Connected', 'Left'], []],
  [['Left', 'Disconnected'], [app]],
  [[], [app]],
])('which logs are followed where the sidecar reports %j', ([states, followed]: any) => {
  const slots = [...states.map((state) => ({ groupId: 'orders', state })), { groupId: 'audit', state: 'Left' }]
  const spec: any = { groupId: 'orders', statefulSets: ['app'] }
  expect(mayExitUnreported(pod, [set as any], spec, { terminating: true, slots })).toEqual(followed)
})
