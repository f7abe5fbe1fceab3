import { z } from 'zod'
import type { Sources } from '../seats/model/environment.ts'
import { some } from '../seats/model/notice.ts'
import { api, apiVersion, specSchema } from '../seats/model/resource.ts'
import { appOf, enabledLabel } from '../seats/model/workload.ts'
import { Advice, type Choices } from './advice.ts'
import { type App, accessOf, brokersOf } from './connection.ts'
import { injectionOf } from './mode.ts'
import { doubtsAbout, likeliest, type Setting, type Settings, settingsOf } from './settings.ts'
import { type Container, mountedIn, type Workload } from './workload.ts'

/** A workload with the ConfigMaps and Secrets beside it. */
export interface Subject {
  workload: Workload
  sources: Sources
}

export interface Proposal {
  /** Missing while the advice has questions. */
  resource?: object
  advice: Advice
}

interface Candidate extends Subject, Settings {
  container: Container
}

const groupSettings = (settings: Setting[]): Setting[] =>
  likeliest(settings, settings.some(({ kind }) => kind === 'group') ? 'group' : 'applicationId')

/** A group says more than a broker, which a producer has too. */
function scoreOf({ found }: Candidate): number {
  const has = (...kinds: Setting['kind'][]): number => Number(found.some(({ kind }) => kinds.includes(kind)))
  return has('group', 'applicationId', 'instanceId') * 2 + has('brokers')
}

function consumerAmong(subjects: Subject[], choices: Choices, advice: Advice): Candidate | undefined {
  const candidates = subjects.flatMap(({ workload, sources }) =>
    appOf(workload.spec.template.spec.containers, choices.container ? [choices.container] : undefined).map(
      (container) => ({ workload, sources, container, ...settingsOf(container, workload, sources) }),
    ),
  )
  const best = candidates.reduce((most, each) => Math.max(most, scoreOf(each)), 0)
  const [first, ...rest] = candidates.filter((each) => scoreOf(each) === best)
  if (first && rest.length === 0) return first

  const nameOf = ({ kind, metadata }: Workload): string => `${kind.toLowerCase()}/${metadata.name}`
  const workloads = [...new Set([first, ...rest].flatMap((each) => (each ? nameOf(each.workload) : [])))]
  const containers = subjects.flatMap(({ workload }) => workload.spec.template.spec.containers.map(({ name }) => name))
  advice.questions.push(
    workloads.length > 1
      ? `Any of ${some(workloads)} could be the consumer. Name one, as in: seatkeeper init ${workloads[0]} -f FILE`
      : `Say which container runs the consumer, with --container. There are ${some([...new Set(containers)])}.`,
  )
  return undefined
}

function whyNoGroup(candidates: Setting[]): string {
  const [first] = candidates
  if (!first) return 'No variable, argument or mounted file names the group.'
  const unknown = candidates.find(({ value }) => value === undefined)
  if (unknown?.secret) return `${unknown.where} comes from a Secret, which is not read.`
  const values = [...new Set(candidates.flatMap(({ value }) => value ?? []))]
  if (!unknown && values.length > 1)
    return `Several groups are named: ${some(values)}. Each needs a ConsumerGroup of its own.`
  return /\{(pod|ordinal)\}/.test(first.value ?? '')
    ? `${first.where} gives each pod a group of its own, which leaves nothing to rebalance.`
    : `The value of ${(unknown ?? first).where} is not known here.`
}

function groupOf({ settings, namespace = '{namespace}' }: App, { group }: Choices, advice: Advice): string | undefined {
  if (group) return group
  const [storage] = likeliest(settings, 'connectStorage')
  if (storage) {
    advice.questions.push(
      `${storage.where} shows a Kafka Connect worker, whose group.id is not a consumer group. Each sink connector has a group of its own, connect-NAME. Give the group with --group.`,
    )
    return undefined
  }
  const candidates = groupSettings(settings)
  const [first] = candidates
  const value = first?.value?.replaceAll('{namespace}', namespace)
  if (!first || !value || /[{}]|\$\(|%\w+%/.test(value) || candidates.some((each) => each.value !== first.value)) {
    advice.questions.push(`${whyNoGroup(candidates)} Give the group with --group.`)
    return undefined
  }
  advice.found.push(['Group', value, first.where])
  advice.doubts.push(...doubtsAbout(first, settings, '--group'))
  if (first.kind === 'applicationId')
    advice.doubts.push(`${first.where} is taken to be Kafka Streams' application.id, which is its group.`)
  return value
}

function adviseOnWorkload({ kind, metadata: { name }, spec }: Workload, advice: Advice): void {
  if (kind !== 'StatefulSet')
    advice.steps.push(
      `${name} is a ${kind}, whose pods have no lasting identity. Run it as a StatefulSet of that name: see docs/adoption.md.`,
    )
  else if (spec.podManagementPolicy !== 'Parallel')
    advice.steps.push(
      'If you scale by several pods at a time, move to podManagementPolicy: Parallel: see docs/recipes.md.',
    )
  if (spec.template.metadata.labels[enabledLabel] !== 'true')
    advice.steps.push(
      `Apply the ConsumerGroup. Then add the label ${enabledLabel}: "true" to spec.template.metadata.labels of ${name}, which starts a rollout.`,
    )
}

/** Writes the ConsumerGroup for the one consumer among these workloads. */
export function propose(subjects: Subject[], choices: Choices): Proposal {
  const advice = new Advice()
  const consumer = consumerAmong(subjects, choices, advice)
  if (!consumer) return { advice }
  const { workload, container, sources, found: settings, variables, unread } = consumer
  const { name } = workload.metadata
  const namespace = workload.metadata.namespace || choices.namespace
  advice.found.push(['Consumer', container.name, `a container of the ${workload.kind} ${name}`])
  if (unread.length > 0) advice.doubts.push(`Could not read ${some(unread)}, where more settings may be.`)

  const app = { settings, variables, namespace, sources, secrets: mountedIn(container, workload, 'secret') }
  const groupId = groupOf(app, choices, advice)
  const brokers = brokersOf(app, choices, advice)
  const access = accessOf(app, brokers, choices, advice)
  const injection = injectionOf(workload, settings, { brokers, usesTls: access.tls !== undefined }, choices, advice)
  adviseOnWorkload(workload, advice)
  if (advice.questions.length > 0) return { advice }

  const spec = {
    groupId,
    statefulSets: [name],
    containers: workload.spec.template.spec.containers.length > 1 ? [container.name] : undefined,
    protocol: likeliest(settings, 'groupProtocol')[0]?.value?.toLowerCase() === 'consumer' ? 'Consumer' : undefined,
    ...injection,
    kafka: { bootstrapServers: brokers.addresses, ...access },
  }
  for (const { path, message } of specSchema.safeParse(spec).error?.issues ?? [])
    advice.questions.push(`spec.${z.core.toDotPath(path)} would be refused: ${message}. Give another value by flag.`)
  const resource = { apiVersion, kind: api.kind, metadata: { name, namespace }, spec }
  return { resource: advice.questions.length > 0 ? undefined : resource, advice }
}
