import { setTimeout as sleep } from 'node:timers/promises'

const GATHER_MS = 5
export const BATCH_SIZE = 100

/** Turns questions about single things, put close together to one place, into one question about them all. */
export function gatherer<T, Item = string>(
  ask: (items: Item[], place: string) => Promise<T>,
): (items: Item[], place?: string) => Promise<T> {
  const gathering = new Map<string, { items: Set<Item>; answer: Promise<T> }>()

  function batchFor(place: string) {
    const open = gathering.get(place)
    if (open && open.items.size < BATCH_SIZE) return open
    const items = new Set<Item>()
    const answer = sleep(GATHER_MS).then(() => {
      if (gathering.get(place)?.items === items) gathering.delete(place)
      return ask([...items], place)
    })
    gathering.set(place, { items, answer })
    return { items, answer }
  }

  return (items, place = '') => {
    const batch = batchFor(place)
    for (const item of items) batch.items.add(item)
    return batch.answer
  }
}
