import { pathOf } from '../kubernetes/paths.ts'
import { openGates } from '../seats/decide/gates.ts'
import { digest } from '../seats/model/digest.ts'
import { Links } from './kafka-link.ts'
import { Keeper, type Surroundings } from './keeper.ts'
import { type ResourceObject, resourceOf } from './kubernetes/views.ts'
import { openGate } from './kubernetes/writes.ts'
import { Queue } from './queue.ts'

/** Passes that fall on the same tick share their Kafka requests. */
const tickMs = 100

/** Puts each key on its own ticks of the period, so that many groups are neither one burst nor all apart. */
function delayToTick(key: string, periodMs: number, now: number): number {
  const phaseMs = Number.parseInt(digest(key), 16) * tickMs
  return periodMs - ((now + phaseMs) % periodMs)
}

/** Reconciles every ConsumerGroup for one term as the leader. */
export function control(given: Omit<Surroundings, 'links'>): void {
  const around = { ...given, links: new Links() }
  const { api, cache, metrics, log, term } = around
  const keepers = new Map<string, Keeper>()

  function drop(key: string): void {
    keepers.delete(key)
    metrics.forget(key)
  }

  async function openOrphanedGates(namespace: string, name: string): Promise<void> {
    const actions = openGates(name, cache.pods(namespace, [], name), () => 'NotManaged')
    if (term.holds()) await Promise.all(actions.map((action) => openGate(api, namespace, name, action)))
  }

  async function reconcile(key: string): Promise<number | undefined> {
    const [namespace = '', name = ''] = key.split('/')
    let resource = cache.resource(key)
    let keeper = keepers.get(key)
    if (!resource || !keeper || keeper.uid !== resource.uid) {
      // The cache may not have the resource yet, or the last leader's last status.
      const stored = await api.get<ResourceObject>(pathOf('consumergroups', namespace, name))
      if (!stored) {
        drop(key)
        return openOrphanedGates(namespace, name).then(() => undefined)
      }
      resource = resourceOf(stored)
      if (keeper?.uid !== resource.uid) keeper = new Keeper(resource, around)
      keepers.set(key, keeper)
    }
    return delayToTick(key, await keeper.pass(resource), Date.now())
  }

  const queue = new Queue(
    (key) => metrics.timeReconcile(() => reconcile(key)),
    (key, error) => {
      if (term.holds()) log.error({ err: error, key }, 'A pass failed and will be repeated')
    },
  )
  cache.onChange = (key) => queue.add(key)
  for (const key of cache.keys()) queue.add(key)
  metrics.leader.set(1)
  term.signal.addEventListener('abort', () => {
    queue.stop()
    around.links.close()
    for (const key of keepers.keys()) drop(key)
    metrics.leader.set(0)
  })
}
