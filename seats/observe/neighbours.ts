import type { Observed } from '../model/context.ts'
import { type SlotReport, standbyIn } from '../model/report.ts'
import type { Pod } from '../model/workload.ts'
import type { Entry, StaticMember } from './roster.ts'
import { podKeyOf } from './runs.ts'

/** What other pods have to do with a seat. */
export interface Neighbours {
  byRun(id: string | undefined): Pod | undefined
  /** The pod whose sidecar has this member in a seat that is not its own. */
  reportOn(member: StaticMember): { pod: Pod; state: SlotReport['state'] } | undefined
  /** The spare that has been told to take the seat with this base id. */
  sentTo(seat: string): Pod | undefined
  /** Whether the pod's own consumer of this member's instance id was fenced, by this member or an earlier one. */
  isFenced(pod: Pod, member: StaticMember): boolean
}

export function neighboursOf(entries: Entry[], { pods, reports, resource }: Observed): Neighbours {
  const { groupId } = resource.spec
  const slotsOf = (pod: Pod): SlotReport[] =>
    reports.get(pod.uid)?.slots.filter((slot) => slot.groupId === groupId) ?? []
  const byMember = new Map<string, { pod: Pod; state: SlotReport['state'] }>()
  const sent = new Map<string, Pod>()
  for (const { pod, instanceId: own, command } of entries) {
    if (!pod) continue
    const standby = standbyIn(reports.get(pod.uid), groupId)
    for (const seat of [standby?.seat, command?.seat]) if (seat && seat !== own) sent.set(seat, pod)
    for (const { instanceId, memberId, state } of standby ? slotsOf(pod) : [])
      byMember.set(`${instanceId} ${memberId}`, { pod, state })
  }
  let byKey: Map<string, Pod> | undefined
  return {
    byRun(id) {
      byKey ??= new Map(pods.map((pod) => [podKeyOf(pod), pod]))
      return byKey.get(id?.split('.')[0] ?? '')
    },
    reportOn: ({ instanceId, memberId }) => (byMember.size > 0 ? byMember.get(`${instanceId} ${memberId}`) : undefined),
    sentTo: (seat) => sent.get(seat),
    isFenced: (pod, { instanceId, memberId }) =>
      slotsOf(pod).some(
        (slot) => slot.instanceId === instanceId && slot.memberId !== memberId && slot.state === 'Fenced',
      ),
  }
}
