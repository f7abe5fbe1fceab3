import { readFileSync } from 'node:fs'
import { type Command, Option } from 'commander'
import type { ClusterSettings } from '../kafka/cluster-api.ts'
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
}

export function addBrokerOptions(command: Command): void {
  const mechanisms = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512', 'OAUTHBEARER']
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
}

export function settingsFrom(servers: string, options: BrokerOptions): ClusterSettings {
  return {
    bootstrapServers: servers.split(',').map((server) => server.trim()),
    tls: tlsFrom(options),
    sasl: saslFrom(options),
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
  // Not an option, because other users of a machine can read a command line.
  const password = process.env[passwordVariable]
  if (!mechanism || !username || !password) {
    throw new Error(`To log in, give --sasl-mechanism and --sasl-username, and set ${passwordVariable}.`)
  }
  if (mechanism !== 'OAUTHBEARER') return { mechanism, username, password }
  if (!tokenEndpoint) throw new Error('OAUTHBEARER needs --sasl-token-endpoint.')
  return { mechanism, tokenEndpoint, clientId: username, clientSecret: password, scope }
}
