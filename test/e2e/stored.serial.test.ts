import { readFileSync } from 'node:fs'
import { execa } from 'execa'
import { parse } from 'yaml'
import { lasting, stored, storedCrd } from '../upgrade/stored.ts'
import { call, instanceIdOf, kube, operatorPods, pathOf, test, until } from './harness/index.ts'
import { scaleOperator, untilLeader } from './harness/leader.ts'
import { untilTime } from './harness/story.ts'

const CRD = parse(readFileSync(new URL('../../crds/seatkeeper.dev_consumergroups.yaml', import.meta.url), 'utf8'))

/** Helm stays the schema's manager, so that its next upgrade meets no conflict. */
async function install({ apiVersion, kind, metadata: { name }, spec }: any) {
  const { labels, annotations } = (await call(`/apis/${apiVersion}/customresourcedefinitions/${name}`)).metadata
  const input = JSON.stringify({ apiVersion, kind, metadata: { name, labels, annotations }, spec })
  await execa({ input })`kubectl apply --server-side --field-manager helm --force-conflicts --filename -`
}

test('a resource that was stored under the first CRD survives the upgrade, and none of its members is removed', async ({
  scenario,
  expect,
  onTestFinished,
}) => {
  const { group } = scenario
  async function upgrade() {
    await install(CRD)
    await scaleOperator(2)
    await untilLeader()
  }
  onTestFinished(upgrade)
  const { spec, status } = stored('atRest')
  spec.groupId = scenario.groupId
  const traffic = await scenario.produce()
  const app = await scenario.deploy('kafkajs', { spec })
  await app.untilReady()
  const [rebalances, { members }, uids] = [
    group.rebalances(),
    await group.describe(),
    app.pods.map((pod) => pod.metadata.uid),
  ]

  // The stored status, about the pods and members that run here.
  Object.assign(status.group, { ...app.status!.group, subscribers: undefined })
  for (const seat of status.seats) {
    const pod = scenario.pods.get(seat.pod)
    const { memberId } = members.find(({ instanceId }) => instanceId === instanceIdOf(pod))!
    const run = seat.run.replace(/^\w+/, pod.metadata.uid.slice(-8))
    Object.assign(seat, { instanceId: instanceIdOf(pod), podUid: pod.metadata.uid.slice(0, 8), run })
    Object.assign(seat.joins[0], { run, members: [memberId.slice(-12)] })
  }
  await scaleOperator(0)
  await until('the operator to be gone', async () => (await operatorPods()).length === 0)
  await kube.delete(app.manifests.resource)
  await install(storedCrd())
  await kube.create(app.manifests.resource)
  const write = (written: unknown) =>
    call(`${pathOf(app.manifests.resource)}/status`, {
      method: 'PATCH',
      type: 'application/merge-patch+json',
      body: { status: written },
    })
  await until('the first CRD to be in force', async () => {
    return !(await write({ ...status, sessionTimeoutAssumed: true })).status.sessionTimeoutAssumed
  })

  await upgrade()
  await until('the new operator to write', () => app.status!.seats.every(({ run }) => run!.split('.').length === 3))
  // The stored patience is 5 s.
  await untilTime(Date.now() + 7000)

  const resource = await kube.get(app.manifests.resource)
  expect([resource.spec, lasting(resource.status)]).toEqual([{ ...spec, spares: 0 }, lasting(status)])
  expect([app.condition()!.status, resource.status.diagnoses]).toEqual(['True', []])
  expect([group.removals(), group.rebalances()]).toEqual([[], rebalances])
  expect(app.pods.map((pod) => pod.metadata.uid)).toEqual(uids)
  expect(await traffic.audit()).toEqual({ twice: [] })
})
