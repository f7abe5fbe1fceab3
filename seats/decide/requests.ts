// What people on call ask for. Each request is answered once, in status and by an Event.
import type { Context, Observed } from '../model/context.ts'
import { counted } from '../model/counted.ts'
import type { Request } from '../model/request.ts'
import type { Status } from '../model/status.ts'
import { isAbandoned, type SeatMember } from '../observe/holders.ts'
import { tagOf } from '../observe/roster.ts'
import type { Decision } from './verdicts.ts'

export type Answer = NonNullable<Status['request']>
type Release = Extract<Request, { action: 'Release' }>

export function openRequestOf({ resource: { request }, last }: Context): Request | undefined {
  return last?.request?.id === request?.id && last?.request?.outcome !== 'Pending' ? undefined : request
}

/** The world as it is once the restarts are forgotten. */
export function forgetRestarts({ id }: Request, world: Context): [Context, Answer] {
  const { last } = world
  const message = `Forgot ${counted(last?.sizing.samplesMs.length ?? 0, 'measured restart')}, on request. The session timeout starts again from spec.sessionTimeout.initial.`
  return [
    { ...world, last: last && { ...last, sizing: { ...last.sizing, samplesMs: [] } } },
    { id, outcome: 'Done', message },
  ]
}

export const refuse = ({ id, pod }: Release, why: string): Answer => ({
  id,
  outcome: 'Refused',
  message: `The seat of ${pod} was not released: ${why}`,
})

function whyKept({ seat: { coveredBy, name } }: Decision, members: SeatMember[]): string {
  if (coveredBy) return `${coveredBy.name} is reading it.`
  if (members.some(({ holder }) => holder === 'Unknown'))
    return 'the operator cannot tell whether its process has stopped. If you know that it has, as on a node that is off, add --force.'
  if (members.some(({ holder }) => holder === 'Outsider'))
    return 'a process outside the pod has its instance id, and would join again. Stop that process.'
  return `its consumer is running, and would join again. Delete ${name}, and release the seat while it is away.`
}

/** Overrules the seat's verdict, as far as the promises allow. The answer is Pending until Kafka has removed the members. */
export function releaseOnRequest(request: Release, decisions: Decision[], world: Observed): [Decision[], Answer] {
  const refused = (why: string): [Decision[], Answer] => [decisions, refuse(request, why)]
  const decision = decisions.find(({ seat }) => seat.name === request.pod)
  const asked = decision?.seat.members.filter(({ memberId }) => request.members.includes(tagOf(memberId))) ?? []
  if (world.resource.spec.suspend) return refused('spec.suspend is set. Unset it first.')
  if (!decision || asked.length === 0) return refused('its members have gone or been replaced meanwhile.')
  if (decision.verdict.reason === 'HandingOver') return refused('another pod is just taking it over.')

  const members = asked.filter((member) => isAbandoned(member) || (request.force && member.holder === 'Unknown'))
  if (members.length === 0) return refused(whyKept(decision, asked))
  const released: Decision = { seat: decision.seat, verdict: { act: 'release', reason: 'Requested', members } }
  return [
    decisions.map((each) => (each === decision ? released : each)),
    { id: request.id, outcome: 'Pending', message: `Releasing the seat of ${request.pod}.` },
  ]
}
