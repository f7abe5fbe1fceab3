import { z } from 'zod'
import { durationPattern, parseDuration } from './duration.ts'
import { defaultTemplate, namesStatefulSet, templatePattern, templateRules } from './identity.ts'
import type { Request } from './request.ts'
import { matches, withRules } from './rule.ts'
import type { Status } from './status.ts'

export const api = { group: 'seatkeeper.dev', version: 'v1alpha1', kind: 'ConsumerGroup', plural: 'consumergroups' }
export const apiVersion = `${api.group}/${api.version}`

/** A rule that reads a malformed duration would add an error of its own to the clear one. */
const isDuration = (field: string): string => matches(field, durationPattern.source)

function duration(fallback: string, description: string) {
  const text = z.string().max(32).regex(durationPattern, 'must be a duration with a unit, such as 45s or 1m30s')
  return withRules(text, description, [
    {
      cel: `!${isDuration('self')} || duration(self) >= duration('1s') && duration(self) <= duration('1h')`,
      holds: (value) =>
        !durationPattern.test(value) || (parseDuration(value) >= 1000 && parseDuration(value) <= 3_600_000),
      message: 'must be a duration from 1s to 1h, such as 45s or 1m30s',
    },
  ]).default(fallback)
}

const objectName = (limit: number) =>
  z
    .string()
    .max(limit)
    .regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/, 'must be a Kubernetes name: lower-case letters, digits, "-" and "."')

const variable = (description: string) =>
  z
    .string()
    .max(253)
    .regex(/^[-._a-zA-Z][-._a-zA-Z0-9]*$/, 'must be the name of an environment variable')
    .describe(description)
    .optional()

export const addressPattern =
  /^([A-Za-z0-9._-]+|\[[0-9A-Fa-f:.]+\]):([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5])$/
export const mechanisms = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512', 'OAUTHBEARER', 'AWS_MSK_IAM'] as const

const sasl = withRules(
  z.strictObject({
    mechanism: z.enum(mechanisms).describe('The SASL mechanism.'),
    username: z
      .string()
      .min(1)
      .max(255)
      .describe('The user, or the OAuth client id. By default the one that the Secret names.')
      .optional(),
    tokenEndpoint: z
      .string()
      .max(2048)
      .regex(/^https?:\/\/\S+$/, 'must be a URL')
      .describe('For OAUTHBEARER: the URL that grants tokens for client credentials.')
      .optional(),
    scope: z.string().max(1024).describe('For OAUTHBEARER: the scope to ask for.').optional(),
    extensions: withRules(
      z
        .record(
          z.string(),
          z
            .string()
            .max(1024)
            .regex(/^[ -~]+$/, 'must be printable ASCII'),
        )
        .meta({ maxProperties: 16 }),
      "For OAUTHBEARER: SASL extensions by name, such as Confluent Cloud's logicalCluster and identityPoolId.",
      [
        {
          cel: "self.all(name, name.matches('^[A-Za-z]+$') && name != 'auth')",
          holds: (value) => Object.keys(value).every((name) => /^[A-Za-z]+$/.test(name) && name !== 'auth'),
          message: 'a name may hold only letters, and may not be auth',
        },
      ],
    ).optional(),
    roleArn: z
      .string()
      .max(2048)
      .regex(/^arn:aws[a-z-]*:iam::\d{12}:role\/[\w+=,.@/-]+$/, 'must be the ARN of an IAM role')
      .describe('For AWS_MSK_IAM: the role that the operator assumes, with the external id seatkeeper/NAMESPACE.')
      .optional(),
    region: z
      .string()
      .max(32)
      .regex(/^[a-z]{2}(-[a-z]+){1,2}-\d$/, 'must be an AWS region, such as eu-west-1')
      .describe("For AWS_MSK_IAM: the cluster's region. By default the one in the first broker's name.")
      .optional(),
  }),
  'How the operator authenticates. The password or client secret comes from secretName.',
  [
    {
      cel: "(self.mechanism == 'OAUTHBEARER') == has(self.tokenEndpoint)",
      holds: (value) => (value.mechanism === 'OAUTHBEARER') === (value.tokenEndpoint !== undefined),
      message: 'set tokenEndpoint if the mechanism is OAUTHBEARER, and only then',
    },
    {
      cel: "!has(self.extensions) || self.mechanism == 'OAUTHBEARER'",
      holds: (value) => value.extensions === undefined || value.mechanism === 'OAUTHBEARER',
      message: 'extensions needs the mechanism OAUTHBEARER',
    },
    {
      cel: "(self.mechanism == 'AWS_MSK_IAM') == has(self.roleArn)",
      holds: (value) => (value.mechanism === 'AWS_MSK_IAM') === (value.roleArn !== undefined),
      message: 'set roleArn if the mechanism is AWS_MSK_IAM, and only then',
    },
  ],
)

const kafka = withRules(
  z.strictObject({
    bootstrapServers: z
      .array(
        z
          .string()
          .max(260)
          .regex(
            addressPattern,
            'must be one HOST:PORT with no scheme, such as kafka:9092: give each broker a list item of its own',
          ),
      )
      .min(1)
      .max(32)
      .describe('Brokers to connect to, as HOST:PORT. May be left out if the Secret has bootstrap.servers.')
      .optional(),
    secretName: objectName(253)
      .describe('A Secret in this namespace with a password, a client certificate or a whole service binding.')
      .optional(),
    tls: z
      .strictObject({
        caSecretName: objectName(253)
          .describe("A Secret in this namespace with the brokers' CAs, in ca.crt and any other key that ends in .crt.")
          .optional(),
      })
      .describe('Connect with TLS. Left empty, it trusts the public certificate authorities.')
      .optional(),
    sasl: sasl.optional(),
  }),
  'How to reach the Kafka cluster.',
  [
    {
      cel: 'has(self.bootstrapServers) || has(self.secretName)',
      holds: (value) => value.bootstrapServers !== undefined || value.secretName !== undefined,
      message: 'set bootstrapServers, or secretName to a Secret that has bootstrap.servers',
    },
    {
      cel: '!has(self.sasl) || has(self.sasl.roleArn) || has(self.secretName)',
      holds: ({ sasl, secretName }) => sasl === undefined || sasl.roleArn !== undefined || secretName !== undefined,
      message: 'sasl needs secretName, the Secret that holds the password',
    },
  ],
)

const defaultTimeouts = { initial: '60s', min: '45s', max: '5m' }

const sessionTimeout = withRules(
  z.strictObject({
    initial: duration(defaultTimeouts.initial, 'The timeout until restarts have been measured.'),
    min: duration(defaultTimeouts.min, 'The shortest timeout to choose.'),
    max: duration(
      defaultTimeouts.max,
      'The longest timeout to choose, and so the longest that a lost node leaves partitions idle.',
    ),
  }),
  'Bounds for the session timeout, which is sized from measured restarts.',
  [
    {
      cel: `!(${['self.min', 'self.initial', 'self.max'].map(isDuration).join(' && ')}) || duration(self.min) <= duration(self.initial) && duration(self.initial) <= duration(self.max)`,
      holds: ({ min, initial, max }) =>
        parseDuration(min) <= parseDuration(initial) && parseDuration(initial) <= parseDuration(max),
      message: 'needs min <= initial <= max; those left out are 45s, 60s and 5m, so set them too',
    },
  ],
)

const env = z
  .strictObject({
    preset: z.enum(['Default', 'SpringBoot']).describe('The set of names to start from.').default('Default'),
    instanceId: variable('The variable for group.instance.id.'),
    sessionTimeout: variable('The variable for session.timeout.ms.'),
    heartbeatInterval: variable('The variable for heartbeat.interval.ms.'),
    bootstrapServers: variable("In Proxy mode, the variable for the sidecar's address."),
    securityProtocol: variable('In Proxy mode, the variable for security.protocol.'),
  })
  .describe('The names of the variables that are set in the app.')

const quantityPattern = /^\d+(\.\d+)?(m|[kMGT]|[KMGT]i)?$/

const quantityMessage = 'must be a quantity, such as 250m or 128Mi'

const quantity = (description: string) =>
  z
    .union([z.int().min(0), z.string().max(32).regex(quantityPattern, quantityMessage)])
    .meta({
      description,
      'x-kubernetes-int-or-string': true,
      'x-kubernetes-validations': [
        { rule: `type(self) == int || ${matches('self', quantityPattern.source)}`, message: quantityMessage },
      ],
      maxLength: 32,
      minimum: 0,
    })
    .optional()

const amounts = (description: string) =>
  z
    .strictObject({
      cpu: quantity('Cores, such as 250m.'),
      memory: quantity('Bytes, such as 128Mi.'),
      'ephemeral-storage': quantity('Bytes, for its log.'),
    })
    .describe(description)
    .optional()

// The sidecar is not root, so it may not take a lower one.
const port = (description: string) => z.int().min(1024).max(65535).describe(description).optional()

const sidecar = z
  .strictObject({
    resources: z
      .strictObject({ requests: amounts('As in a container.'), limits: amounts('As in a container.') })
      .describe("Amounts that replace the chart's. They are still kept within the namespace's LimitRanges.")
      .optional(),
    ports: withRules(
      z.strictObject({
        kafka: port('The loopback port that the app connects to. By default the first free one from 19092.'),
        http: port('The port for metrics and health. By default the first free one from 19090.'),
      }),
      'A port is free if the pod does not declare it.',
      [
        {
          cel: '!has(self.kafka) || !has(self.http) || self.kafka != self.http',
          holds: ({ kafka, http }) => kafka === undefined || kafka !== http,
          message: 'kafka and http must differ',
        },
      ],
    ).optional(),
  })
  .describe("In Proxy mode, the sidecar of this group's pods.")

export const specSchema = withRules(
  z.strictObject({
    groupId: z
      .string()
      .min(1)
      .max(255)
      .meta({
        description: 'The Kafka consumer group. It cannot be changed.',
        'x-kubernetes-validations': [
          { rule: 'self == oldSelf', message: 'cannot be changed: create a ConsumerGroup for the new group' },
        ],
      }),
    statefulSets: z
      .array(objectName(63))
      .min(1)
      .max(32)
      .refine((names) => new Set(names).size === names.length, 'must not name a StatefulSet twice')
      .meta({
        description: 'The StatefulSets in this namespace whose pods are the members.',
        'x-kubernetes-list-type': 'set',
      }),
    kafka,
    mode: z
      .enum(['Env', 'Proxy'])
      .describe('Env: the app passes the injected variables to its client. Proxy: a sidecar makes any client static.')
      .default('Env'),
    protocol: z
      .enum(['Classic', 'Consumer'])
      .describe('The group protocol that the app uses. Consumer is KIP-848.')
      .default('Classic'),
    spares: z
      .int()
      .min(0)
      .max(100)
      .describe(
        "In Proxy mode, how many of each StatefulSet's highest ordinals stand by, to cover a seat whose pod is away.",
      )
      .default(0),
    // The API server checks its rules against a default before it fills in the fields' own defaults.
    sessionTimeout: sessionTimeout.prefault(defaultTimeouts),
    hold: z
      .strictObject({
        enabled: z.boolean().describe('Whether to hold seats.').default(true),
        max: duration('5m', 'The longest that one restart is held.'),
      })
      .describe('During a planned restart the operator heartbeats for the absent classic member.')
      .prefault({}),
    patience: duration(
      '30s',
      'How long a seat waits for a replacement that cannot start, or that runs past the measured restarts without joining.',
    ),
    readinessGate: z
      .strictObject({
        enabled: z.boolean().describe('Whether new pods get the gate.').default(true),
        deadline: duration(
          '5m',
          'How long a pod waits when Kafka cannot show whether it has joined, as with a dynamic member.',
        ),
      })
      .describe('Keeps a new pod unready until it has joined, so a rollout takes one member down at a time.')
      .prefault({}),
    suspend: z
      .boolean()
      .describe('Keep injecting and reporting, but release, hold and replace nothing.')
      .default(false),
    containers: z
      .array(objectName(63))
      .min(1)
      .max(32)
      .describe('The containers that run consumers. By default all but known mesh proxies.')
      .optional(),
    instanceIdTemplate: withRules(
      z
        .string()
        .max(240)
        .regex(
          templatePattern,
          'may hold letters, digits, ".", "_", "-", {cluster}, {namespace}, {statefulset}, {ordinal} and {pod}',
        ),
      "The form of a pod's instance id, from {cluster}, {namespace}, {statefulset}, {ordinal} and {pod}.",
      templateRules,
    ).default(defaultTemplate),
    env: env.prefault({}),
    sidecar: sidecar.optional(),
  }),
  'A Kafka consumer group and the StatefulSets that run it.',
  [
    {
      cel: "self.statefulSets.size() == 1 || self.instanceIdTemplate.contains('{statefulset}') || self.instanceIdTemplate.contains('{pod}')",
      holds: (spec) => spec.statefulSets.length === 1 || namesStatefulSet(spec.instanceIdTemplate),
      message: 'with several statefulSets, instanceIdTemplate must contain {statefulset} or {pod}',
    },
    {
      cel: "self.spares == 0 || self.mode == 'Proxy'",
      holds: (spec) => spec.spares === 0 || spec.mode === 'Proxy',
      message: 'spares needs mode: Proxy, since only the sidecar can park a consumer',
    },
  ],
)

/** The name becomes part of a readiness gate, which allows no more. */
export const longestName = 63

/** More would not fit in one status. */
export const mostSeats = 2000
export const mostMembers = 24_000

export type Spec = z.output<typeof specSchema>

/** A ConsumerGroup with its defaults filled in. */
export interface Resource {
  name: string
  namespace: string
  uid: string
  generation: number
  createdAt: number
  spec: Spec
  status?: Status
  request?: Request
}
