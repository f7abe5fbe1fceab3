import type { RequestOf } from '../../../protocol/api.ts'
import { describeConfigs, incrementalAlterConfigs } from '../../../protocol/apis/index.ts'
import { ErrorCode } from '../../../protocol/error-codes.ts'
import { configFault, defaultSettings, type GroupConfigName, groupConfigNames, type Settings } from '../../settings.ts'
import { type Call, distinct, handle } from '../handler.ts'
import type { Refusal } from '../topics.ts'

const resource = { topic: 2, broker: 4, group: 32 }
const source = { staticBroker: 4, default: 5, dynamicGroup: 8 }
const operation = { set: 0, delete: 1 }
const integerType = 3

type Change = RequestOf<typeof incrementalAlterConfigs>['resources'][number]

interface Entry {
  name: string
  value: string
  readOnly: boolean
  configSource: number
}

function brokerSource(settings: Settings, name: keyof Settings): number {
  return settings[name] === defaultSettings[name] ? source.default : source.staticBroker
}

function entriesOf({ engine }: Call, type: number, name: string): Entry[] {
  if (type === resource.broker) {
    return Object.entries(engine.settings).map(([setting, value]) => ({
      name: setting,
      value: String(value),
      readOnly: true,
      configSource: brokerSource(engine.settings, setting as keyof Settings),
    }))
  }
  if (type !== resource.group) return []
  return Object.entries(engine.groupConfig(name)).map(([setting, value]) => ({
    name: setting,
    value: String(value),
    readOnly: false,
    configSource:
      setting in engine.ownConfig(name)
        ? source.dynamicGroup
        : brokerSource(engine.settings, `group.${setting as GroupConfigName}`),
  }))
}

function alter(call: Call, { resourceType, resourceName, configs }: Change, dryRun: boolean): Refusal | undefined {
  if (resourceType !== resource.group || resourceName === '') {
    return { error: 'INVALID_REQUEST', message: 'The bundled coordinator alters only the configs of a named group.' }
  }
  const own = call.engine.ownConfig(resourceName)
  for (const { name, configOperation, value } of configs) {
    const known = groupConfigNames.find((candidate) => candidate === name)
    if (known && configOperation === operation.set) own[known] = Number(value || Number.NaN)
    else if (known && configOperation === operation.delete) delete own[known]
    else return { error: 'INVALID_CONFIG', message: `Set or delete one of these: ${groupConfigNames.join(', ')}.` }
  }
  const message = dryRun ? configFault(call.engine.settings, own) : call.engine.configure(resourceName, own)
  return message === undefined ? undefined : { error: 'INVALID_CONFIG', message }
}

export const configHandlers = [
  handle(describeConfigs, ({ resources }, call) => ({
    results: distinct(
      resources,
      (each) => each.resourceType === resource.broker || `${each.resourceType} ${each.resourceName}`,
    ).map(({ resourceType, resourceName, configurationKeys }) => {
      const missing = resourceType === resource.topic && !call.topics.byName.has(resourceName)
      return {
        resourceType,
        resourceName,
        errorCode: missing ? ErrorCode.UNKNOWN_TOPIC_OR_PARTITION : ErrorCode.NONE,
        configs: entriesOf(call, resourceType, resourceName)
          .filter(({ name }) => !configurationKeys?.length || configurationKeys.includes(name))
          .map((entry) => ({ ...entry, configType: integerType, documentation: null })),
      }
    }),
  })),

  handle(incrementalAlterConfigs, ({ resources, validateOnly }, call) => ({
    responses: resources.map((change) => {
      const refusal = alter(call, change, validateOnly)
      const { resourceType, resourceName } = change
      return {
        resourceType,
        resourceName,
        errorCode: ErrorCode[refusal?.error ?? 'NONE'],
        errorMessage: refusal?.message,
      }
    }),
  })),
]
