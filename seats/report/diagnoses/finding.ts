import type { Parsed } from '../../model/memory.ts'
import { some } from '../../model/notice.ts'
import type { Diagnosis } from '../../model/status.ts'

export type Finding = Omit<Diagnosis, 'since'>

const gravity: Diagnosis['severity'][] = ['Stalled', 'Waiting', 'Warning']

/** A finding about the named things, or none if there are none. */
export function about(
  names: string[],
  severity: Diagnosis['severity'],
  reason: string,
  message: (names: string) => string,
): Finding[] {
  return names.length > 0 ? [{ reason, severity, message: message(some(names)) }] : []
}

/** The gravest first, each with the time at which it was first found. */
export function dated(findings: Finding[], before: Parsed<Diagnosis>[] | undefined, now: number): Parsed<Diagnosis>[] {
  return findings
    .map((finding) => ({
      ...finding,
      since: before?.find(({ reason }) => reason === finding.reason)?.since ?? now,
    }))
    .sort((a, b) => gravity.indexOf(a.severity) - gravity.indexOf(b.severity))
}
