import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { formatDuration } from '../seats/model/duration.ts'
import type { Request } from '../seats/model/request.ts'
import type { Status } from '../seats/model/status.ts'
import type { Cluster } from './cluster.ts'
import type { GroupObject } from './health.ts'

const pollIntervalMs = 250

type WithoutId<T> = T extends unknown ? Omit<T, 'id'> : never
export type UnsentRequest = WithoutId<Request>

/** Puts a request on the ConsumerGroup, waits for the operator's answer, and takes the request away again. */
export async function ask(
  cluster: Pick<Cluster, 'submit' | 'withdraw' | 'read'>,
  name: string,
  order: UnsentRequest,
  timeoutMs: number,
): Promise<NonNullable<Status['request']>> {
  const id = randomUUID()
  const request = JSON.stringify({ id, ...order })
  await cluster.submit(name, request)
  try {
    for (const end = Date.now() + timeoutMs; Date.now() < end; await sleep(pollIntervalMs)) {
      const object = await cluster.read<GroupObject & { status?: Status }>('consumergroups', name)
      const answer = object?.status?.request
      if (answer?.id === id && answer.outcome !== 'Pending') return answer
    }
  } finally {
    await cluster.withdraw(name, request)
  }
  throw new Error(
    `the operator did not answer within ${formatDuration(timeoutMs)}, and the request is withdrawn. See: seatkeeper status ${name}`,
  )
}
