import { kube, test, until } from './harness/index.ts'
import { releases } from './harness/story.ts'

test.concurrent('a StatefulSet that is deleted without its pods and applied as Parallel keeps every seat', async ({
  scenario,
  expect,
}) => {
  const app = await scenario.deploy('kafkajs', { policy: 'OrderedReady' })
  const { statefulSet } = app.manifests
  const [rebalances, { uid }] = [scenario.group.rebalances(), app.pod(0).metadata]

  await kube.delete(statefulSet, { propagationPolicy: 'Orphan' })
  await app.untilDiagnosed('StatefulSetMissing')
  statefulSet.spec.podManagementPolicy = 'Parallel'
  await app.createStatefulSet()
  await until('the pods to be adopted', () =>
    app.pods.every(({ metadata }) => metadata.ownerReferences?.[0].uid === app.statefulSet.metadata.uid),
  )
  await app.replace([1])
  await scenario.settled()
  await app.untilReady()

  expect([app.pod(0).metadata.uid, scenario.group.rebalances(), releases(scenario)]).toEqual([uid, rebalances, []])
})
