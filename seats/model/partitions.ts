import type { Member, Observation } from './world.ts'

type Partitions = Record<string, number[]>

function ranges(partitions: number[]): string {
  const inOrder = partitions.every((each, at) => at === 0 || each >= (partitions[at - 1] ?? 0))
  const runs: [first: number, last: number][] = []
  for (const partition of inOrder ? partitions : partitions.toSorted((a, b) => a - b)) {
    const run = runs.at(-1)
    if (run && run[1] + 1 >= partition) run[1] = partition
    else runs.push([partition, partition])
  }
  return runs.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join()
}

/** Such as "orders:0-2,7 refunds:1", cut to a length that a thousand seats can afford. */
export function formatPartitions(assignments: Partitions[]): string {
  const byTopic = new Map<string, number[]>()
  for (const assignment of assignments)
    for (const [topic, partitions] of Object.entries(assignment))
      if (partitions.length > 0) byTopic.set(topic, byTopic.get(topic)?.concat(partitions) ?? partitions)
  const text = [...byTopic]
    .map(([topic, partitions]) => `${topic}:${ranges(partitions)}`)
    .sort()
    .join(' ')
  return text.length > 200 ? `${text.slice(0, 199)}…` : text
}

export function topicsOf(members: Member[]): string[] {
  const all = new Set<string>()
  for (const { topics } of members) for (const topic of topics) all.add(topic)
  return [...all].sort()
}

export const subscriberCounts = (topics: string[], members: Member[]): number[] =>
  topics.map((topic) => members.reduce((sum, member) => sum + Number(member.topics.includes(topic)), 0))

/** The partitions of subscribed topics that no subscriber of that topic has. */
export function unownedPartitions({ members, partitionCounts = {} }: Observation): Partitions {
  const owned = new Map(Object.entries(partitionCounts).map(([topic, count]) => [topic, new Uint8Array(count)]))
  for (const { topics, assignment } of members)
    for (const topic of topics) {
      const marks = owned.get(topic)
      // A topic may be called "constructor".
      if (marks && Object.hasOwn(assignment, topic))
        for (const partition of assignment[topic] ?? []) marks[partition] = 1
    }
  const gaps = [...owned].filter(([, marks]) => marks.includes(0))
  return Object.fromEntries(gaps.map(([topic, marks]) => [topic, [...marks.keys()].filter((each) => !marks[each])]))
}
