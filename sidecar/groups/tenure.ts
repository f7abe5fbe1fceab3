// A KIP-848 client keeps one member id for life, and Kafka drops the first seat when that id takes a second. So in a
// group with spares the broker knows a consumer by its id and a suffix, which is new each time that it takes a seat.
import { hash } from 'node:crypto'

const suffix = /~[0-9a-f]{12}$/

/** `occasion` is whatever tells this time from the consumer's earlier ones. */
export const tenureIdOf = (clientsId: string, occasion: unknown[]): string =>
  `${clientsId}~${hash('sha256', JSON.stringify([clientsId, ...occasion])).slice(0, 12)}`

/** The member id as the client knows it. */
export const clientsIdOf = (memberId: string): string => memberId.replace(suffix, '')
