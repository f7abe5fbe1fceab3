// The operator's own loop on the simulator's cluster: what a plan costs in a rollout, and how much status it writes.
import { play } from '../../simulator/forecast/scenario.ts'
import { Operator } from '../../simulator/operator.ts'
import { ask, objectsWith } from '../unit/simulator/example.ts'
import { percentile, save } from './results.ts'

const RESTARTS = 20

async function measure(pods: number) {
  const [planMs, bytes]: number[][] = [[], []]
  class Measured extends Operator {
    protected override ports(...given) {
      const ports = super.ports(...(given as [any, any, any]))
      const rolling = () => [...this.cache.statefulSets.values()].some((set) => set.rolling)
      function plan(world) {
        const startedAt = performance.now()
        const planned = ports.plan(world)
        if (rolling()) planMs!.push(performance.now() - startedAt)
        return planned
      }
      function status(resource, status, version) {
        if (rolling()) bytes!.push(JSON.stringify(status).length)
        return ports.store.status(resource, status, version)
      }
      return { ...ports, plan, store: { ...ports.store, status } }
    }
  }
  const updateStrategy = { rollingUpdate: { partition: pods - RESTARTS } }
  const question = ask(objectsWith({ set: { replicas: pods, updateStrategy } }), { partitions: pods * 10 })
  await play(question, 'seatkeeper', 'rollout', Measured)
  return {
    planMs: percentile(planMs!, 0.5),
    statusKB: Math.max(...bytes!) / 1000,
    writesPerRestart: bytes!.length / RESTARTS,
    megabytesPerRollout: (bytes!.reduce((sum, each) => sum + each) / RESTARTS / 1e6) * pods,
  }
}

// So that the compiler has warmed up.
await measure(200)
const figures = { 200: await measure(200), 1000: await measure(1000), 2000: await measure(2000) }
console.table(figures)
save('largeRollout', figures)
