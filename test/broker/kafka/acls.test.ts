// The user starts with nothing and gains the ACLs of docs/security.md one at a time.
import { readFileSync } from 'node:fs'
import { expect, type TestContext, test, vi } from 'vitest'
import { allow, bearerToken, isKafkaSince, sharedKafka } from '../../lab/kafka/index.ts'
import { startTokenEndpoint } from '../../support/token-endpoint.ts'
import { stage } from './stage.ts'

/** The broker takes any token's subject for a user, so each test has one of its own. */
async function newUser(context: TestContext) {
  const staged = await stage(context, sharedKafka('secure'))
  const { kafka, groupId, open } = staged
  const endpoint = await startTokenEndpoint({ grant: ({ id }) => ({ access_token: bearerToken(id) }) })
  context.onTestFinished(() => void endpoint.close())
  const user = open({
    bootstrapServers: kafka.servers('SASL_PLAINTEXT'),
    sasl: { mechanism: 'OAUTHBEARER', tokenEndpoint: endpoint.url, clientId: groupId, clientSecret: 'any' },
  })
  return {
    ...staged,
    user,
    /** Grants the ACL, and waits until the call is no longer refused. */
    async grant(acl: Parameters<typeof allow>[2], call: () => Promise<unknown>) {
      await allow(kafka, groupId, acl)
      await context.expect.poll(call).toBeDefined()
    },
  }
}

function lacks(acl: string, call: Promise<unknown>) {
  return expect(call).rejects.toMatchObject({ reason: 'AclMissing', message: expect.stringContaining(`user ${acl}`) })
}

test.concurrent('each ACL that a classic group lacks is named', async (context) => {
  const { user, groupId, classic, grant, kafka } = await newUser(context)
  const member = await classic('a').run()
  const denials = () => readFileSync(kafka.logFile, 'utf8').split(`User:${groupId} is Denied`).length - 1
  expect([await user.staticMembers(), denials()]).toEqual([new Map(), 0])
  await lacks(`Describe on group ${groupId}`, user.describe(groupId))
  expect(denials()).toBeGreaterThan(0)
  expect(await user.clusterId()).toBe(kafka.clusterId)

  // Read implies Describe, which alone shows what only Read allows.
  await grant(['DESCRIBE', 'GROUP', groupId], () => user.describe(groupId))
  if (isKafkaSince('2.5')) await lacks(`Read on group ${groupId}`, user.generation(groupId, member.ids, 1))
  await lacks(`Read on group ${groupId}`, user.heartbeat(groupId, member.ids, 1))
  await lacks(`Read on group ${groupId}`, user.rebalance(groupId))
  await lacks(`Read on group ${groupId}`, user.remove(groupId, [member.ids], 'test'))
  await lacks(`Describe on topic ${groupId}`, user.partitionCounts([groupId]))

  // Lag takes nothing more than that.
  await grant(['DESCRIBE', 'TOPIC', groupId], () => user.partitionCounts([groupId]))
  expect(await user.offsets(groupId, [groupId])).toHaveLength(4)
})

test.concurrent('Read on the group and Describe on its topics are enough for a classic group', async (context) => {
  const { user, groupId, classic, grant, kafka } = await newUser(context)
  const member = await classic('a').run()
  await grant(['READ', 'GROUP', groupId], () => user.describe(groupId))
  await grant(['DESCRIBE', 'TOPIC', groupId], () => user.partitionCounts([groupId]))
  expect(await user.staticMembers()).toEqual(new Map(isKafkaSince('3.5') ? [[groupId, ['a']]] : []))
  await context.expect.poll(() => user.generation(groupId, member.ids, 0)).toBe(isKafkaSince('2.5') ? 1 : 'unsupported')
  expect(await user.heartbeat(groupId, member.ids, 1)).toBe('done')
  await user.rebalance(groupId)
  await context.expect.poll(() => kafka.rebalances(groupId)).toBe(2)
  await member.close()
  expect(await user.remove(groupId, [member.ids], 'test')).toEqual(['done'])

  const denied = vi.fn()
  expect([await user.timeoutBounds('Classic', denied), denied.mock.calls.length]).toEqual([undefined, 1])
  await grant(['DESCRIBE_CONFIGS', 'CLUSTER', 'kafka-cluster'], () => user.timeoutBounds('Classic'))
})

test.concurrent.runIf(isKafkaSince('4.0'))(
  'a KIP-848 group also takes DescribeConfigs and AlterConfigs on the group',
  async (context) => {
    const { user, cluster, groupId, consumer, settle, grant } = await newUser(context)
    await cluster.setGroupTimeout(groupId, 240_000)
    const member = consumer('a')
    await settle(member)
    await grant(['READ', 'GROUP', groupId], () => user.heartbeat(groupId, { memberId: 'x', instanceId: 'x' }, 0))
    await lacks('Describe on every topic that the group consumes', user.describe(groupId))
    await grant(['DESCRIBE', 'TOPIC', groupId], () => user.describe(groupId))
    await lacks(`DescribeConfigs on group ${groupId}`, user.groupTimeout(groupId))
    await grant(['DESCRIBE_CONFIGS', 'GROUP', groupId], () => user.groupTimeout(groupId))
    await lacks(`AlterConfigs on group ${groupId}`, user.setGroupTimeout(groupId, 300_000))
    await grant(['ALTER_CONFIGS', 'GROUP', groupId], () => user.setGroupTimeout(groupId, 300_000).then(() => 'set'))
    expect(await user.vacate(groupId, member.ids)).toBe('done')
    expect(await user.remove(groupId, [member.ids], 'test')).toEqual(['done'])
  },
)
