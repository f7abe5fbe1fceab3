// Which mode fits an app, and under which names it takes what is injected.
import { variableNames } from '../seats/admission/variables.ts'
import { kindOf } from '../seats/model/client-settings.ts'
import { templatePattern, templateRules } from '../seats/model/identity.ts'
import { some } from '../seats/model/notice.ts'
import type { Spec } from '../seats/model/resource.ts'
import type { Advice, Choices } from './advice.ts'
import type { Brokers } from './connection.ts'
import { likeliest, type Setting } from './settings.ts'
import type { Workload } from './workload.ts'

type Names = Partial<Spec['env']>

export interface Injection {
  mode: Spec['mode']
  instanceIdTemplate?: string
  env?: Names
}

const defaults = variableNames({ env: { preset: 'Default' } })
const fileRecipe = 'See "An app configured only by file" in docs/recipes.md.'

const isSpring = (settings: Setting[]): boolean =>
  settings.some(({ variable }) => variable?.startsWith('SPRING_KAFKA_'))

/** The preset moves only the clients that Spring Boot itself configures. */
const springDoubts = ({ setting }: Brokers): string[] =>
  setting && !/^spring/i.test(setting.name)
    ? [
        `${setting.where} is taken to feed spring.kafka.bootstrap-servers. If the app reads it itself, pass --brokers-variable.`,
      ]
    : []

function templateOf(handSet: Setting | undefined, choices: Choices, advice: Advice): string | undefined {
  if (choices.instanceIdTemplate || !handSet) return choices.instanceIdTemplate
  const { value = '', where } = handSet
  if (templatePattern.test(value) && templateRules.every(({ holds }) => holds(value))) {
    advice.found.push(['Instance ids', value, where])
    return value
  }
  advice.questions.push(
    `${where} sets instance ids in a way that is not understood. Give their form with --instance-id-template, such as "{pod}", so that they stay the same.`,
  )
  return undefined
}

/** An app that reads X_GROUP_INSTANCE_ID very likely turns every X_ variable into a client property. */
function envNames(settings: Setting[], handSet: Setting | undefined, advice: Advice): Names {
  const instanceId = handSet?.variable && kindOf(handSet.variable) === 'instanceId' ? handSet.variable : undefined
  const prefix = instanceId?.match(/^(.*)GROUP_INSTANCE_ID$/)?.[1]
  const nameOf = (kind: 'sessionTimeout' | 'heartbeatInterval', suffix: string): string | undefined => {
    const { variable, value = '0' } = likeliest(settings, kind)[0] ?? {}
    if (variable && /^\d+$/.test(value)) return variable
    const assumed = prefix === undefined ? defaults[kind] : prefix + suffix
    advice.doubts.push(
      `Nothing shows that the app reads ${assumed}. If it takes that setting by another name, set spec.env.${kind}.`,
    )
    return assumed
  }
  if (!handSet)
    advice.steps.push(
      `Have the app pass ${defaults.instanceId} to its client as group.instance.id: see docs/clients.md.`,
    )
  return {
    instanceId,
    sessionTimeout: nameOf('sessionTimeout', 'SESSION_TIMEOUT_MS'),
    heartbeatInterval: nameOf('heartbeatInterval', 'HEARTBEAT_INTERVAL_MS'),
  }
}

function redirectionOf({ setting, hasOtherForm }: Brokers, choices: Choices, advice: Advice): string | undefined {
  if (choices.brokersVariable) return choices.brokersVariable
  const { bootstrapServers } = defaults
  if (!setting)
    advice.questions.push(
      'Name the variable that the app takes its brokers from, with --brokers-variable. For an app that has none, see docs/recipes.md.',
    )
  else if (!setting.variable)
    advice.steps.push(
      setting.origin === 'file'
        ? `The sidecar's address comes in a variable, and the app reads ${setting.where}. If that file can refer to variables, write \${${bootstrapServers}} there and set that variable to the brokers. ${fileRecipe}`
        : `The sidecar's address comes in a variable. Change ${setting.where} to $(${bootstrapServers}), and set that variable to the brokers.`,
    )
  else if (hasOtherForm)
    advice.doubts.push(
      `${setting.variable} will be a plain HOST:PORT, which is not its form now. Check that the app takes that.`,
    )
  return setting?.variable
}

function proxyNames(settings: Setting[], brokers: Brokers, usesTls: boolean, choices: Choices, advice: Advice): Names {
  const securityProtocol = likeliest(settings, 'securityProtocol')[0]?.variable
  if (usesTls && !securityProtocol)
    advice.steps.push(
      `TLS starts at the sidecar. Turn it off in the app whenever ${defaults.securityProtocol} is set and does not end in SSL.`,
    )
  const bootstrapServers = redirectionOf(brokers, choices, advice)
  const twins = likeliest(settings, 'brokers').flatMap(({ variable, value }) =>
    variable && variable !== bootstrapServers && value === brokers.setting?.value ? variable : [],
  )
  if (twins.length > 0 && !choices.brokersVariable)
    advice.doubts.push(
      `The sidecar's address goes into ${bootstrapServers ?? defaults.bootstrapServers}. If the consumer reads ${some(twins)}, pass --brokers-variable.`,
    )
  return { bootstrapServers, securityProtocol }
}

function modeOf({ spec }: Workload, handSet: Setting | undefined, choices: Choices): [Spec['mode'], why: string] {
  const { hostNetwork, os, nodeSelector } = spec.template.spec
  if (choices.mode) return [choices.mode, '--mode']
  if (hostNetwork) return ['Env', 'a hostNetwork pod gets no sidecar']
  if ((os?.name ?? nodeSelector['kubernetes.io/os']) === 'windows') return ['Env', 'a Windows pod gets no sidecar']
  return handSet ? ['Env', 'the client has static membership'] : ['Proxy', 'it works with any client']
}

export function injectionOf(
  workload: Workload,
  settings: Setting[],
  connection: { brokers: Brokers; usesTls: boolean },
  choices: Choices,
  advice: Advice,
): Injection {
  const [handSet] = likeliest(settings, 'instanceId')
  const instanceIdTemplate = templateOf(handSet, choices, advice)
  const [mode, why] = modeOf(workload, handSet, choices)
  advice.found.push(['Mode', mode, why])
  // Spring Boot prefers an argument to any variable.
  const isOverruled = mode === 'Proxy' && (choices.brokersVariable || connection.brokers.setting?.origin === 'flag')
  if (isSpring(settings) && !isOverruled) {
    if (mode === 'Proxy') advice.doubts.push(...springDoubts(connection.brokers))
    return { mode, instanceIdTemplate, env: { preset: 'SpringBoot' } }
  }

  const names =
    mode === 'Env'
      ? envNames(settings, handSet, advice)
      : proxyNames(settings, connection.brokers, connection.usesTls, choices, advice)
  const own = Object.entries(names).filter(([field, name]) => name && name !== defaults[field as keyof typeof defaults])
  return { mode, instanceIdTemplate, env: own.length > 0 ? Object.fromEntries(own) : undefined }
}
