import { readFileSync } from 'node:fs'
import { ofKind, render } from '../support/chart.ts'
import { startPrometheus } from '../support/prometheus-server.ts'
import { scratch } from '../support/scratch.ts'
import { install } from './harness/commands.ts'
import { operatorPods, test, until } from './harness/index.ts'
import { proxyMetrics } from './harness/port-forward.ts'

const on = { enabled: true }

/** Replaces Grafana's variables. The ranges cover the whole test. */
const interpolate = (query: string, namespace: string) =>
  query
    .replaceAll('$namespace', namespace)
    .replaceAll('$consumergroup', '.+')
    .replace(/\$__(range|interval|rate_interval)/g, '30m')

test.concurrent('every panel has data, and no alert fires, after a real rollout', async ({
  scenario,
  expect,
  onTestFinished,
}) => {
  const [objects] = await Promise.all([
    render({ monitoring: { monitors: on, alerts: on, dashboard: on } }),
    install('prometheus'),
  ])
  const { panels, templating } = JSON.parse(ofKind(objects, 'ConfigMap')[0].data['seatkeeper.json'])
  const [rules] = ofKind(objects, 'PrometheusRule')
  const prometheus = await startPrometheus(scratch(onTestFinished), ofKind(objects, 'PodMonitor'), rules)
  onTestFinished(prometheus.stop)
  const query = async (text) => (await prometheus.ask('query', { query: interpolate(text, scenario.namespace) })).result
  const patiently = (what, check) => until(what, check, { intervalMs: 1000 })
  const scraped = (text) => patiently(text, async () => (await query(text)).length > 0)
  const proxyPort = await proxyMetrics(scenario.signal)
  const discover = async () => prometheus.discover([...(await operatorPods()), ...scenario.pods.all()], proxyPort)

  // Without its StatefulSet, the group has a diagnosis to show and counters at zero.
  await discover()
  const app = await scenario.define('kafkajs')
  await app.createResource()
  await scraped('seatkeeper_group_diagnosis{namespace="$namespace"}')
  await app.createStatefulSet()
  await scenario.settled()
  await app.untilReady()
  await app.restart()
  await scenario.settled()
  await discover()
  await until(
    'the rollout to be recorded',
    () => app.statefulSet.status.currentRevision === app.statefulSet.status.updateRevision,
  )
  await app.scale(1)
  await scenario.settled()

  await scraped('seatkeeper_restarts_total{namespace="$namespace", outcome="Kept"} >= 2')
  await scraped(`sum(seatkeeper_rebalances_total{namespace="$namespace"}) == ${scenario.group.rebalances()}`)
  for (const { title, type, targets = [] } of panels)
    for (const { expr } of targets) {
      // A diagnosis that has cleared shows only in the past.
      const recent = type === 'state-timeline' ? `last_over_time((${expr})[30m:1s])` : expr
      await patiently(`data in "${title}"`, async () => (await query(recent)).some(({ value }) => value[1] !== 'NaN'))
    }
  const stat = async (name) => (await query(panels.find(({ title }) => title === name).targets[0].expr))[0].value[1]
  for (const name of ['Rebalances in rollouts', 'Pods with no member']) expect(await stat(name)).toBe('0')
  expect(await query('last_over_time(ALERTS{namespace="$namespace", alertstate="firing"}[30m])')).toEqual([])

  for (const variable of templating.list.filter(({ type }) => type === 'query')) {
    const [, series, label] = variable.query.match(/^label_values\((.*), (\w+)\)$/)
    const values = (await query(series)).map(({ metric }) => metric[label])
    expect(values).toContain({ namespace: scenario.namespace, consumergroup: app.name }[label])
  }

  const served = await prometheus.ask('label/__name__/values')
  const mentions = JSON.stringify(rules) + readFileSync('docs/operations.md', 'utf8')
  for (const name of new Set(mentions.match(/seatkeeper_\w+/g)))
    expect(served.map((each) => each.replace(/_bucket$/, ''))).toContain(name)
})
