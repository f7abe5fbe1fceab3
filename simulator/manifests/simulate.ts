import { type Forecast, forecast } from '../forecast/forecast.ts'
import { type Assumptions, sparesIn } from '../forecast/question.ts'
import { type Choices, type Origins, questionFor, stateWarnings } from './assumptions.ts'
import { manifestsIn } from './documents.ts'
import { type Group, groupsIn } from './groups.ts'
import { Inventory } from './inventory.ts'
import type { Source } from './sources.ts'

/** One group's entry in the JSON output. */
export interface Report extends Forecast {
  namespace: string
  name: string
  groupId: string
  protocol: string
  /** Pods that stand by with Seatkeeper. In the other set-ups they are members. */
  spares: number
  assumptions: Assumptions & { origins: Origins }
  passed: boolean
}

export function readGroups(sources: Source[], input: string, namespace?: string): Group[] {
  return groupsIn(new Inventory(manifestsIn(sources), namespace), input)
}

/** Every question is checked before any is played, so that a refusal comes quickly. */
export async function simulate(groups: Group[], choices: Choices): Promise<Report[]> {
  const asked = groups.map((group) => ({ group, ...questionFor(group, choices) }))
  const reports: Report[] = []
  for (const { group, question, origins } of asked) {
    const { resource, sets: _, ...assumptions } = question
    const { warnings, ...found } = await forecast(question)
    reports.push({
      namespace: resource.namespace,
      name: resource.name,
      groupId: resource.spec.groupId,
      protocol: resource.spec.protocol,
      spares: sparesIn(question),
      passed: found.failure === undefined,
      warnings: [...group.warnings, ...stateWarnings(group, choices), ...warnings],
      assumptions: { ...assumptions, origins },
      ...found,
    })
  }
  return reports
}
