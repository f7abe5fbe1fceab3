import { LRUCache } from 'lru-cache'
import { formatAddress } from '../protocol/address.ts'
import { ErrorCode } from '../protocol/error-codes.ts'
import type { Brokers } from './brokers.ts'
import { gatherer } from './gather.ts'
import { denied } from './refusal.ts'

/** Each partition's leader, by its address. A partition may have none. */
type Leaders = (string | undefined)[]

/** Offsets are read just after partitions are counted, and can use the same answer. */
const leadersKeptMs = 2000

interface Answer {
  leaders: Map<string, Leaders>
  hidden: Set<string>
}

/** Looks topics up, gathering calls into one request. A refusal reaches only those who asked about that topic. */
export class Topics {
  readonly #lookUp: (names: string[]) => Promise<Answer>
  readonly #recent = new LRUCache<string, Leaders>({ max: 10_000, ttl: leadersKeptMs })

  constructor(brokers: Brokers) {
    this.#lookUp = gatherer(async (names) => {
      const { topics, brokers: nodes } = await brokers.metadata(names)
      const addresses = new Map(nodes.map((node) => [node.nodeId, formatAddress(node)]))
      const answer: Answer = { leaders: new Map(), hidden: new Set() }
      for (const { name, errorCode, partitions } of topics) {
        if (errorCode === ErrorCode.TOPIC_AUTHORIZATION_FAILED) answer.hidden.add(name ?? '')
        if (errorCode !== ErrorCode.NONE || name === null) continue
        const inOrder = partitions.sort((a, b) => a.partitionIndex - b.partitionIndex)
        const leaders = inOrder.map(({ leaderId }) => addresses.get(leaderId))
        answer.leaders.set(name, leaders)
        this.#recent.set(name, leaders)
      }
      return answer
    })
  }

  async partitionCounts(names: string[]): Promise<Record<string, number>> {
    return Object.fromEntries((await this.#fresh(names)).map(([name, { length }]) => [name, length]))
  }

  async leaders(names: string[]): Promise<[topic: string, Leaders][]> {
    const recent = entriesFor(names, this.#recent)
    return recent.length === names.length ? recent : this.#fresh(names)
  }

  async #fresh(names: string[]): Promise<[topic: string, Leaders][]> {
    const { leaders, hidden } = await this.#lookUp(names)
    const [first, ...rest] = names.filter((name) => hidden.has(name))
    if (first === undefined) return entriesFor(names, leaders)
    const others = rest.length > 0 ? ` and on ${rest.length} more that the group consumes` : ''
    throw denied({ action: 'count partitions', acl: `Describe on topic ${first}${others}` })
  }
}

function entriesFor(names: string[], known: Pick<Map<string, Leaders>, 'get'>): [string, Leaders][] {
  return names.flatMap((name): [string, Leaders][] => {
    const leaders = known.get(name)
    return leaders ? [[name, leaders]] : []
  })
}
