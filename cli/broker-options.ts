import { readFileSync } from 'node:fs'
import { type Command, InvalidArgumentError, Option } from 'commander'
import type { ClusterSettings } from '../kafka/cluster-api.ts'
import { hostsOf } from '../kafka/msk.ts'
import { mechanisms } from '../seats/model/resource.ts'
import * as argument from './arguments.ts'

const passwordVariable = 'KAFKA_SASL_PASSWORD'

export interface BrokerOptions extends argument.TlsOptions {
  broker?: string
  groupPrefix: string
  sessionTimeout?: number
  saslMechanism?: NonNullable<ClusterSettings['sasl']>['mechanism']
  saslUsername?: string
  saslTokenEndpoint?: string
  saslScope?: string
  saslExtension?: [string, string][]
  saslRegion?: string
}

export function addBrokerOptions(command: Command): void {
  command
    .optionsGroup('To test a broker in a scratch group, with no Kubernetes:')
    .addOption(new Option('--broker <host:port,...>', 'bootstrap servers').conflicts(['all', 'pod']))
    .option('--group-prefix <text>', "how the scratch group's id starts", 'seatkeeper-verify')
    .option(
      '--session-timeout <duration>',
      "of the member that expires (default: 6s, or the broker's least)",
      argument.duration(0),
    )
  argument.addTlsOptions(command)
  command
    .addOption(
      new Option('--sasl-mechanism <name>', `log in, with the secret in ${passwordVariable}`).choices(mechanisms),
    )
    .option('--sasl-username <name>', 'the user, or the OAuth client id')
    .option('--sasl-token-endpoint <url>', 'for OAUTHBEARER')
    .option('--sasl-scope <scope>', 'for OAUTHBEARER')
    .option('--sasl-extension <name=value>', 'for OAUTHBEARER; may be repeated', argument.each(parseExtension))
    .option(
      '--sasl-region <region>',
      "for AWS_MSK_IAM, which takes your own AWS identity (default: from the broker's name)",
    )
}

function parseExtension(text: string): [string, string] {
  const [, name, value] = /^([A-Za-z]+)=([ -~]+)$/.exec(text) ?? []
  if (name && value) return [name, value]
  throw new InvalidArgumentError('Write it as NAME=VALUE, such as logicalCluster=lkc-abc123.')
}

export function settingsFrom(servers: string, options: BrokerOptions): ClusterSettings {
  const bootstrapServers = servers.split(',').map((server) => server.trim())
  const sasl = saslFrom(options)
  // Whoever runs the command has chosen these addresses, and the credentials are their own.
  const mskHosts = hostsOf(bootstrapServers)
  return {
    bootstrapServers,
    tls: tlsFrom(options) ?? (sasl?.mechanism === 'AWS_MSK_IAM' ? {} : undefined),
    sasl,
    destinations: { refused: [], mskHosts },
  }
}

function tlsFrom(options: BrokerOptions): ClusterSettings['tls'] {
  const files = argument.tlsFilesOf(options)
  const read = (file: string | undefined): string | undefined => file && readFileSync(file, 'utf8')
  return files && { ca: read(files.ca), cert: read(files.cert), key: read(files.key) }
}

function saslFrom(options: BrokerOptions): ClusterSettings['sasl'] {
  const {
    saslMechanism: mechanism,
    saslUsername: username,
    saslTokenEndpoint: tokenEndpoint,
    saslScope: scope,
  } = options
  if (!mechanism && !username) return undefined
  if (mechanism === 'AWS_MSK_IAM') return { mechanism, region: options.saslRegion }
  // Not an option, because other users of a machine can read a command line.
  const password = process.env[passwordVariable]
  if (!mechanism || !username || !password) {
    throw new Error(`To log in, give --sasl-mechanism and --sasl-username, and set ${passwordVariable}.`)
  }
  if (mechanism !== 'OAUTHBEARER') return { mechanism, username, password }
  if (!tokenEndpoint) throw new Error('OAUTHBEARER needs --sasl-token-endpoint.')
  const extensions = Object.fromEntries(options.saslExtension ?? [])
  return { mechanism, tokenEndpoint, clientId: username, clientSecret: password, scope, extensions }
}
