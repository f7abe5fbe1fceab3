// The logins of hosted services, on Apache Kafka with the validators of HostedLogins.java.
import { generateAuthTokenFromCredentialsProvider } from 'aws-msk-iam-sasl-signer-js'
import { execaNode } from 'execa'
import { afterAll, describe, expect, test, vi } from 'vitest'
import { saslHandshake } from '../../../protocol/apis/index.ts'
import { allow, sharedKafka } from '../../lab/kafka/index.ts'
import { cli } from '../../support/cli.ts'
import { arnOf, awsEnvironment, awsKeysOf, startSts } from '../../support/sts.ts'
import { startTokenEndpoint } from '../../support/token-endpoint.ts'
import { scene } from '../sidecar/pod.ts'
import { stage } from './stage.ts'

const kafka = sharedKafka('secure')
const ca = kafka.identity('ca')
const region = 'eu-west-1'
const sts = await startSts({ shop: 'seatkeeper/shop', unsent: 'seatkeeper/shop', open: '*' })
for (const [name, value] of Object.entries(awsEnvironment(sts.url))) vi.stubEnv(name, value)
afterAll(sts.close)

const iam = (role: string, namespace = 'shop', change = {}) => ({
  bootstrapServers: kafka.servers('IAM'),
  tls: { ca: ca.cert },
  sasl: {
    mechanism: 'AWS_MSK_IAM' as const,
    region,
    role: { arn: arnOf(role), externalId: `seatkeeper/${namespace}` },
    ...change,
  },
  destinations: { mskHosts: ['127.0.0.1'] },
})

describe.concurrent('MSK IAM', () => {
  test('the operator acts as the role, with only its rights, and across the ends of sessions', async (context) => {
    const { open, groupId, classic } = await stage(context, kafka)
    const [member, cluster] = [await classic('a').join(), open(iam('shop'))]
    await expect(cluster.describe(groupId)).rejects.toMatchObject({ reason: 'AclMissing' })
    await allow(kafka, 'shop', ['READ', 'GROUP', groupId])
    const end = Date.now() + 6000
    await context.expect
      .poll(async () => (await cluster.heartbeat(groupId, member.ids, 1)) === 'done' && Date.now() > end)
      .toBe(true)
    expect(await cluster.remove(groupId, [member.ids], 'test')).toEqual(['done'])
  })

  test.for([
    ["another namespace's role", iam('shop', 'bank'), /cannot be assumed.*sts:ExternalId equals seatkeeper\/bank/],
    ['a role that asks for no external id', iam('open'), /open to any namespace/],
    ["the operator's own role", iam('operator'), /cannot be assumed/],
    ['a signature for another region', iam('shop', 'shop', { region: 'us-east-1' }), /refused the IAM token/],
  ] as const)('%s gives no login', async ([, settings, message], context) => {
    const { open } = await stage(context, kafka)
    await expect(open(settings).clusterId()).rejects.toMatchObject({
      reason: 'AuthenticationFailed',
      message: expect.stringMatching(message),
    })
  })

  test("no token is even made for a server that is not Amazon's", async (context) => {
    const { open } = await stage(context, kafka)
    await expect(open({ ...iam('unsent'), destinations: {} }).clusterId()).rejects.toMatchObject({
      reason: 'AddressRefused',
    })
    expect(sts.asked.filter(({ role }) => role === 'unsent')).toEqual([])
  })

  test("an app logs in through the sidecar with AWS's signer, and not with a wrong secret", async (context) => {
    const { sidecar, consumer, send, instanceIds } = await scene(context, kafka)
    const proxy = await sidecar('pod', [`--tls-ca=${ca.certFile}`], kafka.servers('IAM'))
    function clientWith(keys) {
      const sign = () => generateAuthTokenFromCredentialsProvider({ region, awsCredentialsProvider: async () => keys })
      const sasl = {
        mechanism: 'oauthbearer' as const,
        oauthBearerProvider: async () => ({ value: (await sign()).token }),
      }
      return proxy.client({ sasl, reauthenticationThreshold: 2500, ...(keys.wrong && { retry: { retries: 0 } }) })
    }
    const app = await consumer(clientWith(awsKeysOf('app')))
    await send(['signed'])
    await context.expect.poll(() => app.values).toContain('signed')
    expect(await instanceIds()).toEqual(['pod'])

    const forger = clientWith({ ...awsKeysOf('app'), secretAccessKey: 'guessed', wrong: true }).admin()
    await expect(
      forger
        .connect()
        .then(() => forger.listTopics())
        .finally(forger.disconnect),
    ).rejects.toThrow()
  })

  test('an app that uses the mechanism AWS_MSK_IAM is told to use OAUTHBEARER', async (context) => {
    const { sidecar, wire } = await scene(context, kafka)
    const proxy = await sidecar('pod', [`--tls-ca=${ca.certFile}`], kafka.servers('IAM'))
    ;(await wire(proxy.port)).ask(saslHandshake, 1, { mechanism: 'AWS_MSK_IAM' }).catch(() => {})
    await context.expect.poll(proxy.said).toContain('Set sasl.mechanism to OAUTHBEARER')
  })

  test("verify --broker logs in with its user's own AWS identity", async () => {
    const broker = [`--broker=${kafka.servers('IAM')}`, `--tls-ca=${ca.certFile}`]
    const login = ['--sasl-mechanism=AWS_MSK_IAM', `--sasl-region=${region}`]
    const { stdout } = await execaNode(cli, ['verify', ...broker, ...login], { env: awsEnvironment(sts.url, 'app') })
    expect(stdout).toMatch(/^Passed/)
  })
})

test.concurrent("OAuth's SASL extensions reach the broker", async (context) => {
  const { open } = await stage(context, kafka)
  const endpoint = await startTokenEndpoint({ grant: () => ({ access_token: 'app' }) })
  context.onTestFinished(() => void endpoint.close())
  const client = {
    mechanism: 'OAUTHBEARER' as const,
    tokenEndpoint: endpoint.url,
    clientId: 'app',
    clientSecret: 'any',
  }
  const logIn = (logicalCluster: string) =>
    open({
      bootstrapServers: kafka.servers('EXTENSIONS'),
      sasl: { ...client, extensions: { logicalCluster, identityPoolId: 'pool-1' } },
    }).clusterId()
  expect(await logIn('lkc-1')).toBe(kafka.clusterId)
  await expect(logIn('lkc-2')).rejects.toMatchObject({
    reason: 'AuthenticationFailed',
    message: expect.stringContaining('extensions'),
  })
})
