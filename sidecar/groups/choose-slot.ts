/** What tells one consumer of a pod from another across a restart. */
export interface Interest {
  /** Topic names, and a pattern if there is one. */
  topics: string[]
  clientId: string | null
}

/** A member that the broker has under one of this pod's ids. */
export interface Occupant extends Interest {
  slot: number
  memberId: string
  /** Kafka shows a classic member's subscription only while its group is stable. Otherwise `topics` is a guess. */
  guessed?: boolean
}

export const instanceIdOf = (baseId: string, slot: number): string => (slot === 0 ? baseId : `${baseId}-${slot}`)

export function slotOf(baseId: string, instanceId: string | null): number | undefined {
  if (instanceId === baseId) return 0
  if (!instanceId?.startsWith(baseId)) return undefined
  const suffix = /^-([1-9]\d{0,3})$/.exec(instanceId.slice(baseId.length))
  return suffix ? Number(suffix[1]) : undefined
}

/**
 * Kafka gives a returning member the old assignment whatever it now subscribes to, so a consumer must return to
 * the seat that is most like it. Any waiting seat is better than a new one, which would stall the group until the
 * waiting one expired. A slot is not ready while another pod is still letting go of it.
 */
export function chooseSlot(
  wanted: Interest,
  occupants: Occupant[],
  isFree: (slot: number) => boolean,
  isReady: (slot: number) => boolean = () => true,
): number {
  const [best] = occupants
    .filter(({ slot }) => isFree(slot))
    .map((seat) => ({ slot: seat.slot, likeness: likeness(wanted, seat), namesake: seat.clientId === wanted.clientId }))
    .toSorted(
      (a, b) =>
        b.likeness - a.likeness ||
        Number(b.namesake) - Number(a.namesake) ||
        Number(isReady(b.slot)) - Number(isReady(a.slot)) ||
        a.slot - b.slot,
    )
  if (best) return best.slot
  let slot = 0
  while (!isFree(slot)) slot++
  return slot
}

/** The share of topics that both have, from 0 to 1. */
function likeness(a: Interest, b: Interest): number {
  const all = new Set([...a.topics, ...b.topics]).size
  return all === 0 ? 0 : (new Set(a.topics).size + new Set(b.topics).size - all) / all
}
