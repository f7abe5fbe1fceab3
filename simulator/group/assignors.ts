import type { Identity } from '../../coordinator/messages.ts'

export const assignorNames = ['range', 'round-robin', 'sticky', 'cooperative-sticky', 'stream'] as const
export type AssignorName = (typeof assignorNames)[number]

export interface Subscriber extends Identity {
  /** What it says that it had. */
  had: number[]
  /** What it reads now. A Kafka Streams process says that it had whatever it has state for. */
  owns?: number[]
}

type Shares = number[][]

const quotaOf = (rank: number, members: number, partitions: number): number =>
  Math.floor(partitions / members) + (rank < partitions % members ? 1 : 0)

function range({ length }: Subscriber[], partitions: number): Shares {
  const shares: Shares = []
  for (let rank = 0, next = 0; rank < length; rank++) {
    const share: number[] = []
    for (const end = next + quotaOf(rank, length, partitions); next < end; next++) share.push(next)
    shares.push(share)
  }
  return shares
}

function roundRobin(members: Subscriber[], partitions: number): Shares {
  const shares: Shares = members.map(() => [])
  for (let partition = 0; partition < partitions; partition++) shares[partition % members.length]?.push(partition)
  return shares
}

/** Equal shares, moving as few partitions as possible. */
function sticky(members: Subscriber[], partitions: number): Shares {
  const taken = new Uint8Array(partitions)
  const claims = members.map(({ had }) => ({ had, share: [] as number[], quota: 0 }))
  for (const [rank, claim] of claims.toSorted((a, b) => b.had.length - a.had.length).entries()) {
    claim.quota = quotaOf(rank, members.length, partitions)
    claim.share = claim.had.filter((partition) => !taken[partition]).slice(0, claim.quota)
    for (const partition of claim.share) taken[partition] = 1
  }
  let next = 0
  for (const { share, quota } of claims) for (; share.length < quota; next++) if (!taken[next]) share.push(next)
  return claims.map(({ share }) => share)
}

/** A partition that changes hands goes to nobody in this round. Its owner lets go and asks for another. */
function cooperativeSticky(members: Subscriber[], partitions: number): Shares {
  const owners = new Int32Array(partitions).fill(-1)
  for (const [rank, { had, owns = had }] of members.entries()) for (const partition of owns) owners[partition] = rank
  return sticky(members, partitions).map((share, rank) =>
    share.filter((partition) => owners[partition] === rank || owners[partition] === -1),
  )
}

const assignors = {
  range,
  'round-robin': roundRobin,
  sticky,
  'cooperative-sticky': cooperativeSticky,
  stream: cooperativeSticky,
}

export const isCooperative = (name: AssignorName): boolean => assignors[name] === cooperativeSticky

/** As in the Java client: static members first, by instance id, so that their order outlasts a restart. */
function inOrder(a: Identity, b: Identity): number {
  if (a.instanceId === undefined) return b.instanceId === undefined && a.memberId < b.memberId ? -1 : 1
  return b.instanceId === undefined || a.instanceId < b.instanceId ? -1 : 1
}

export function assign(
  name: AssignorName,
  subscribers: Subscriber[],
  partitions: number,
): { memberId: string; share: number[] }[] {
  const members = subscribers.toSorted(inOrder)
  const shares = assignors[name](members, partitions)
  return members.map(({ memberId }, rank) => ({ memberId, share: shares[rank] ?? [] }))
}
