import { pauseAfter } from '../kubernetes/api.ts'
import { Controller } from '../reconciler/controller.ts'
import { Queue } from '../reconciler/queue.ts'
import { digest } from '../seats/model/digest.ts'
import { plan } from '../seats/plan.ts'
import { systemClock } from './clock.ts'
import { Links } from './kafka-link.ts'
import type { Term } from './kubernetes/election.ts'
import { portsOf, type Services } from './ports.ts'

/** Reconciles that fall on the same tick share their Kafka requests, and wake the process once. */
const tickOf = (periodMs: number): number => Math.max(100, periodMs / 20)

/** Puts each key on its own ticks of the period, so that many groups are neither one burst nor all apart. */
function delayToTick(key: string, periodMs: number, now: number): number {
  const phaseMs = Number.parseInt(digest(key), 16) * tickOf(periodMs)
  return periodMs - ((now + phaseMs) % periodMs)
}

/** Reconciles every ConsumerGroup for one term as the leader. */
export function reconcileAll(services: Services, term: Term): void {
  const { cache, metrics, log, clusterName } = services
  const links = new Links(services.destinations)
  const requeue = (key: string): void => queue.add(key)
  const ports = portsOf(services, links, term)
  const controller = new Controller({ ...ports, plan, clock: systemClock, clusterName, leads: term.holds, requeue })
  const queue = new Queue(
    systemClock,
    async (key) => {
      const periodMs = await metrics.timeReconcile(() => controller.reconcile(key))
      return periodMs === undefined ? undefined : delayToTick(key, periodMs, Date.now())
    },
    (key, error) => {
      if (term.holds()) log.error({ err: error, key }, 'A reconcile failed and will be repeated')
    },
    pauseAfter,
  )
  cache.onChange = (key) => {
    controller.reported(key)
    requeue(key)
  }
  for (const key of cache.keys()) requeue(key)
  metrics.leader.set(1)
  term.signal.addEventListener('abort', () => {
    queue.stop()
    controller.stop()
    links.close()
    metrics.leader.set(0)
  })
}
