import * as apis from '../../protocol/apis/index.ts'
import { adopting, classicLeave, commit, transactionalCommit } from '../groups/classic-member.ts'
import { fetchOffsets } from '../groups/consumer-heartbeat.ts'
import { intercept } from '../groups/interceptor.ts'
import { beat, join, sync } from './classic.ts'
import { consumerBeat } from './consumer-protocol.ts'
import { shieldedCommit } from './shield.ts'

/** Every request that is read whole if its group is managed, by API key. */
export const interceptors = new Map(
  [
    intercept(apis.joinGroup, adopting(join)),
    intercept(apis.syncGroup, sync),
    intercept(apis.heartbeat, adopting(beat)),
    intercept(apis.leaveGroup, classicLeave),
    intercept(apis.offsetCommit, shieldedCommit(commit)),
    intercept(apis.txnOffsetCommit, shieldedCommit(transactionalCommit)),
    intercept(apis.offsetFetch, fetchOffsets),
    intercept(apis.consumerGroupHeartbeat, consumerBeat),
  ].map((interceptor) => [interceptor.api.key, interceptor]),
)
