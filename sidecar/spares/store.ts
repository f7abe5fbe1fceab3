import { readCommand } from '../../channel/messages.ts'
import type { Logger } from '../log.ts'
import { type StateFile, stateFile } from '../state-file.ts'
import type { Snapshot } from './standby.ts'

export type StandbyStore = StateFile<Snapshot[]>

export const standbyStore = (dir: string | undefined, log: Logger): StandbyStore =>
  stateFile({ name: 'seats.json', empty: [], checked }, dir, log)

function checked(snapshots: Snapshot[]): Snapshot[] {
  const ids = snapshots.flatMap(({ members }) => members.flatMap((each) => [each.seat, each.instanceId, each.memberId]))
  if (ids.some((id) => typeof id !== 'string')) throw new Error('it is not a list of seats')
  return snapshots.map(({ command, members }) => ({ command: readCommand(command), members }))
}
