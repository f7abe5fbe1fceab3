// What the operator and the broker tell of a scenario.
import type { SeatRecord } from '../../../seats/model/status.ts'
import type { App } from './app.ts'
import type { Scenario } from './scenario.ts'
import { until } from './until.ts'

export const pinned = (timeout: string) => ({ sessionTimeout: { initial: timeout, min: timeout, max: timeout } })

/** For a duration that is itself the subject of a test. */
export const untilTime = (at: number) => until(new Date(at).toISOString(), () => Date.now() >= at)

export const seatOf = (app: App, ordinal: number) =>
  app.status?.seats.find(({ pod }) => pod === `${app.name}-${ordinal}`)

export const untilSeat = (app: App, ordinal: number, state: SeatRecord['state']) =>
  until(`${app.name}-${ordinal} to be ${state}`, () => {
    const seat = seatOf(app, ordinal)
    return seat?.state === state ? seat : undefined
  }) as Promise<SeatRecord>

export const untilCleared = (app: App, reason: string) =>
  until(`the diagnosis ${reason} to clear`, () => app.status!.diagnoses.every((found) => found.reason !== reason))

/** The messages of the operator's Events with one reason. */
export async function told(scenario: Scenario, reason: string): Promise<string[]> {
  const events = await scenario.events()
  return events
    .filter((event) => event.source.component === 'seatkeeper' && event.reason === reason)
    .map(({ message }) => message)
}

export function untilTold(scenario: Scenario, reason: string, pattern: RegExp) {
  const found = async () => (await told(scenario, reason)).find((message) => pattern.test(message))
  return until(`the Event ${reason} with ${pattern}`, found, { intervalMs: 1000 })
}

/** When the broker ended each session that ran out. */
export const expiries = ({ group }: Scenario) =>
  group.log().flatMap(({ at, text }) => (text.includes('has failed, removing it') ? at : []))

/** Each member that the operator removed, as "INSTANCE-ID REASON", at the broker's time. */
export const releases = ({ group }: Scenario) =>
  group.log().flatMap(({ at, text }) => {
    const [, id, reason] = /(\S+)-[-0-9a-f]{36} has left group .* Seatkeeper: (.+)$/.exec(text) ?? []
    return id && reason ? { at, id, reason } : []
  })

export const releaseReasons = (scenario: Scenario) => releases(scenario).map(({ reason }) => reason)

/** Waits until status has counted exactly the rebalances in the broker's log. */
export const untilCounted = ({ group }: Scenario, app: App) =>
  until('status to count as the broker does', () => {
    if (app.status!.rebalances === group.rebalances()) return true
    throw new Error(`Status has ${app.status!.rebalances}, and the broker's log ${group.rebalances()}.`)
  })
