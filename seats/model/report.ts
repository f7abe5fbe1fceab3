import type { Report, SlotReport, StandbyReport } from '../../channel/messages.ts'

export type { Command, ParkedConsumer, Report, SlotReport, StandbyReport } from '../../channel/messages.ts'
export { roles } from '../../channel/messages.ts'

export const isInUse = ({ state }: SlotReport): boolean => state === 'Connected' || state === 'Disconnected'

export const standbyIn = (report: Report | undefined, groupId: string): StandbyReport | undefined =>
  report?.standby?.find((each) => each.groupId === groupId)

/** The slots of one seat. A sidecar numbers all but the first. */
export const slotsIn = (report: Report | undefined, groupId: string, seat: string): SlotReport[] =>
  report?.slots.filter(
    (slot) =>
      slot.groupId === groupId && slot.instanceId.startsWith(seat) && isSlotNumber(slot.instanceId.slice(seat.length)),
  ) ?? []

const isSlotNumber = (suffix: string): boolean => suffix === '' || /^-[1-9]\d*$/.test(suffix)
