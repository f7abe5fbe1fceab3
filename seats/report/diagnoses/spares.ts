import type { Covers } from '../../decide/covers.ts'
import type { Observed } from '../../model/context.ts'
import type { Seat } from '../../observe/seats.ts'
import { isStreams } from '../../observe/spares.ts'
import { about, type Finding } from './finding.ts'

/** Longer than it takes every sidecar to find a new leader. */
const unreachableMs = 30_000

/** Once that is known it stands until some sidecar reports, although scaling makes other pods the spares. */
function unreachable(seats: Seat[], { now, last }: Observed): Seat[] {
  const silent = seats.filter(({ silentSince = now }) => now - silentSince >= unreachableMs)
  const stands =
    last?.diagnoses.some(({ reason }) => reason === 'SparesUnreachable') && !seats.some(({ home }) => home.slots)
  return silent.length === 0 && stands ? seats : silent
}

/** Why spares do not work. The group then does as it would without them. */
export function spareFindings(seats: Seat[], { unfit }: Covers, world: Observed): Finding[] {
  if (!(world.resource.spec.spares > 0)) return []
  if (isStreams(world)) {
    const message =
      'Kafka Streams cannot be parked, so every pod is a seat. Set spec.spares to 0, and use num.standby.replicas.'
    return [{ reason: 'SparesUnsupported', severity: 'Warning', message }]
  }
  return [
    ...about(
      unreachable(seats, world).map(({ name }) => name),
      'Warning',
      'SparesUnreachable',
      (pods) =>
        `The sidecar of ${pods} does not report, so that pod covers no seat. Let pods reach the operator's channel, on port 9444 by default. A pod from before the channel needs a restart.`,
    ),
    ...about(
      unfit.map(({ name }) => name),
      'Warning',
      'SpareUnfit',
      (pods) =>
        `${pods} has other topics, other assignors or fewer consumers than a seat, so it does not cover that seat. This passes when a rollout that changes them is over. Otherwise give every pod the same consumers.`,
    ),
  ]
}
