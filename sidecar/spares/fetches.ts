// Kafka fences commits and not fetches, so only the sidecar can keep records from a consumer that is losing its seat.
import { type RequestOf, supports } from '../../protocol/api.ts'
import { fetch } from '../../protocol/apis/index.ts'
import { frame } from '../../protocol/frames.ts'
import { decodeRequest, decodeRequestHeader, encodeResponse, type RequestHeader } from '../../protocol/messages.ts'
import type { Partition, SlotHost } from '../groups/slot.ts'
import type { Handling, Link, Treatment } from '../relay/link.ts'

export type Position = Partition & { offset: bigint }

/** A consumer that is to get no more records. A fetch names no group, so it is known by these. */
export interface Withholding {
  clientId: string | null
  partitions: Partition[]
  /** One of its fetches has been answered with nothing. */
  onWithheld(): void
}

interface Request {
  header: RequestHeader
  body: RequestOf<typeof fetch>
}

/** The last fetch on one connection. */
interface Last {
  payload: Buffer
  withheldFor?: Withholding
}

/** Keeps a client whose fetches come back empty from spinning. */
const pauseMs = 25
const stream: Treatment = { kind: 'stream' }

export const isSame = (a: Partition, b: Partition): boolean =>
  a.partition === b.partition && (a.topic === b.topic || a.topic === undefined || b.topic === undefined)

const positionsIn = ({ body }: Request): Position[] =>
  body.topics.flatMap(({ topic, partitions }) =>
    partitions.map(({ partition, fetchOffset }) => ({ topic: topic || undefined, partition, offset: fetchOffset })),
  )

/** Within a session, a fetch names only the partitions that have changed. */
const concerns = (request: Request, { clientId, partitions }: Withholding): boolean =>
  request.header.clientId === clientId &&
  (request.body.sessionId !== 0 || positionsIn(request).some((asked) => partitions.some((own) => isSame(own, asked))))

/** Session 0 ends the client's session, so that its next fetch names every partition that it wants. */
function emptyAnswer({ header: { apiVersion, correlationId }, body }: Request): Buffer {
  const responses = body.topics.map(({ topic, topicId, partitions }) => ({
    topic,
    topicId,
    partitions: partitions.map(({ partition }) => ({ partitionIndex: partition, highWatermark: -1n })),
  }))
  return encodeResponse(fetch, apiVersion, { correlationId }, { responses })
}

/** Streams every fetch, but for those of a consumer that is letting go. Until then it only keeps a copy of each. */
export class Fetches {
  readonly #after: SlotHost['after']
  readonly #wanted: () => boolean
  readonly #last = new Map<Link, Last | undefined>()
  readonly #withholdings = new Set<Withholding>()

  constructor(after: SlotHost['after'], wanted: () => boolean) {
    this.#after = after
    this.#wanted = wanted
  }

  treat(head: Buffer, size: number, link: Link): Treatment {
    if (this.#withholdings.size === 0 && !this.#wanted()) return stream
    if (!supports(fetch, decodeRequestHeader(head).apiVersion)) return stream
    if (this.#withholdings.size > 0) return { kind: 'read', handle: (payload) => this.#handle(payload, link) }
    this.#note(link, size === head.length ? { payload: Buffer.from(head) } : undefined)
    return stream
  }

  /**
   * Also cuts short the fetches that are under way. It refuses if another consumer seems to read the same partitions
   * under the same client id.
   */
  withhold(withholding: Withholding): boolean {
    const concerned = this.#lastOf(withholding)
    const named = concerned.flatMap(({ request }) => positionsIn(request)).filter(({ topic }) => topic !== undefined)
    if (new Set(named.map(({ topic, partition }) => `${topic}/${partition}`)).size < named.length) return false
    this.#withholdings.add(withholding)
    for (const { link, last, request } of concerned)
      if (link.answerEarly(request.header.correlationId, emptyAnswer(request))) last.withheldFor = withholding
    return true
  }

  /** Whether the consumer has been seen to fetch at all. */
  knows(withholding: Withholding): boolean {
    return this.#lastOf(withholding).length > 0
  }

  lift(withholding: Withholding): void {
    this.#withholdings.delete(withholding)
  }

  /** Where the consumer would read on, once it has asked for every partition again and so has no record in hand. */
  positionsOf(withholding: Withholding): Position[] | undefined {
    const asked = [...this.#last.values()].flatMap((last) =>
      last?.withheldFor === withholding ? positionsIn(decodeRequest(fetch, last.payload)) : [],
    )
    const positions = withholding.partitions.flatMap((own) => asked.find((each) => isSame(own, each)) ?? [])
    return positions.length === withholding.partitions.length ? positions : undefined
  }

  #lastOf(withholding: Withholding): { link: Link; last: Last; request: Request }[] {
    return [...this.#last].flatMap(([link, last]) => {
      const request = last && decodeRequest(fetch, last.payload)
      return last && request && concerns(request, withholding) ? { link, last, request } : []
    })
  }

  async #handle(payload: Buffer, link: Link): Promise<Handling> {
    const request = decodeRequest(fetch, payload)
    const withheldFor = [...this.#withholdings].find((each) => concerns(request, each))
    this.#note(link, { payload: Buffer.from(payload), withheldFor })
    if (!withheldFor) return { forward: frame(payload) }
    withheldFor.onWithheld()
    await new Promise<void>((resolve) => this.#after(pauseMs, resolve))
    return { answer: emptyAnswer(request) }
  }

  #note(link: Link, last: Last | undefined): void {
    const known = this.#last.has(link)
    this.#last.set(link, last)
    if (!known) link.onClose(() => this.#last.delete(link))
  }
}
