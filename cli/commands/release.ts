import type { Command } from 'commander'
import { some } from '../../seats/model/notice.ts'
import { addOnCallOptions, type OnCallOptions, request } from '../on-call.ts'

function release(name: string, pod: string, { force = false, ...options }: OnCallOptions & { force?: boolean }) {
  return request(name, options, 'release rebalances the group', ({ seats }) => {
    const seat = seats.find((each) => each.pod === pod)
    if (!seat)
      throw new Error(`${name} has no seat ${pod}. Its seats are ${some(seats.map((each) => each.pod)) || 'none'}.`)
    const members = seat.joins?.flatMap((join) => join.members) ?? []
    if (members.length === 0) throw new Error(`${pod} has no member in the group, so there is nothing to release.`)
    const question = `release the seat of ${pod}, which is ${seat.state}? The group rebalances, and others get ${seat.partitions ?? 'its partitions'}.`
    return { question, order: { action: 'Release', pod, members, force } }
  })
}

export function define(command: Command): void {
  command
    .description('Hands the partitions of a seat whose pod is away to the other members, without waiting for that pod.')
    .argument('<name>', 'the ConsumerGroup')
    .argument('<pod>', 'the pod whose seat it is')
    .option('--force', 'also if the operator cannot tell whether its process has stopped, as on a lost node')
    .action(release)
  addOnCallOptions(command)
}
