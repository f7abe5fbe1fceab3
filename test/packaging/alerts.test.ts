import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { ofKind, render, template } from '../support/chart.ts'
import { scratch } from '../support/scratch.ts'

const rendered = async (alerts = {}) =>
  ofKind(await render({ monitoring: { alerts: { enabled: true, ...alerts } } }), 'PrometheusRule')[0].spec
const ruleFile = await rendered()
const { rules } = ruleFile.groups[0]

const group = 'namespace="shop",consumergroup="payments"'
const of = (name, labels, pod = 'a') => `seatkeeper_${name}{${group},${labels},pod="${pod}"}`
const own = (name, labels = '', pod = 'a') => `seatkeeper_${name}{job="operator",pod="${pod}",${labels}}`
const rebalances = (cause, rollout) => of('rebalances_total', `cause="${cause}",during_rollout="${rollout}"`)
const diagnosis = (reason, severity, pod?) => of('group_diagnosis', `reason="${reason}",severity="${severity}"`, pod)
const condition = (type) => of('group_condition', `condition="${type}"`)
const leader = { [own('leader')]: '1x90' }

/** Series with a sample a minute, and the one alert (or none) that must be firing at each minute named. */
const stories: [story: string, series: object, firing: Record<number, string | null>][] = [
  [
    'a pod with no member alerts through a change of leader, and clears',
    {
      ...leader,
      [diagnosis('NoMember', 'Stalled')]: '1x2 stale',
      [diagnosis('NoMember', 'Stalled', 'b')]: '_x3 1x11 stale',
    },
    { 4: null, 5: 'PodHasNoMember', 12: 'PodHasNoMember', 16: null },
  ],
  [
    'a seat that commits nothing alerts once, and clears',
    { ...leader, [diagnosis('NotConsuming', 'Stalled')]: '1x14 stale' },
    { 4: null, 5: 'SeatNotConsuming', 12: 'SeatNotConsuming', 16: null },
  ],
  [
    'one rebalance in a rollout alerts',
    { ...leader, [rebalances('ClientLeft', true)]: '0x4 1x30' },
    { 4: null, 5: 'RebalanceDuringRollout', 21: null },
  ],
  [
    'one rebalance outside a rollout does not',
    { ...leader, [rebalances('ClientLeft', false)]: '0x4 1x30' },
    { 5: null, 12: null },
  ],
  ["an operator's restart is no rebalance", { ...leader, [rebalances('ClientLeft', true)]: '3x4 0x30' }, { 6: null }],
  [
    'a rebalance a minute is a storm',
    { ...leader, [rebalances('PollStalled', false)]: '0+1x20 20x30' },
    { 5: null, 15: 'RebalanceStorm', 35: null },
  ],
  [
    'scaling is no storm',
    { ...leader, [rebalances('NewMember', false)]: '0+2x20', [rebalances('SeatReleased', false)]: '0+2x20' },
    { 15: null },
  ],
  [
    'a stalled group alerts once, not also as not Ready',
    {
      ...leader,
      [diagnosis('NotStatic', 'Stalled')]: '1x30',
      [condition('Ready')]: '0x30',
      [condition('Stalled')]: '1x30',
    },
    { 9: null, 25: 'GroupStalled' },
  ],
  [
    'a long rollout alerts only once it makes no progress',
    {
      ...leader,
      [condition('Ready')]: '0x70 1x9',
      [condition('Reconciling')]: '1x70 0x9',
      [condition('Stalled')]: '0x80',
      [of('restarts_total', 'outcome="Kept"')]: '0+1x40 40x40',
    },
    { 39: null, 68: 'GroupNotReady', 72: null },
  ],
  [
    'slow restarts are reported, and other warnings are not',
    {
      ...leader,
      [diagnosis('RestartsSlowerThanMax', 'Warning')]: '1x35 stale',
      [diagnosis('ForeignMembers', 'Warning')]: '1x60',
    },
    { 31: 'RestartsSlowerThanMax', 50: null },
  ],
  [
    'a standby beside a leader is fine, and alone is not',
    { [own('leader')]: '1x9 stale', [own('leader', '', 'b')]: '0x30' },
    { 9: null, 16: 'NoLeader' },
  ],
  ['no operator at all alerts', { [own('leader')]: '1x9 stale' }, { 12: null, 16: 'NoLeader' }],
  [
    'only lasting errors alert',
    { ...leader, [own('reconciles_total', 'result="error"')]: '0 1x29 2+1x30' },
    { 17: null, 50: 'ReconcileErrors' },
  ],
  [
    'a failed admission alerts',
    { ...leader, [own('admissions_total', 'result="error"')]: '0x4 1x30' },
    { 4: null, 5: 'AdmissionErrors', 21: null },
  ],
  [
    'a certificate alerts in its last week, until renewed',
    { ...leader, [own('certificate_expiry_timestamp_seconds')]: '500000x70 9000000x9' },
    { 65: 'CertificateExpiring', 72: null },
  ],
]

test.each(stories)('%s', async (_, series, firing) => {
  const cwd = scratch()
  const story = {
    interval: '1m',
    input_series: Object.entries(series).map(([series, values]) => ({ series, values })),
    promql_expr_test: Object.entries(firing).map(([minute, alert]) => ({
      expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
      eval_time: `${minute}m`,
      exp_samples: alert ? [{ labels: `{alertname="Seatkeeper${alert}"}`, value: 1 }] : [],
    })),
  }
  writeFileSync(join(cwd, 'rules.json'), JSON.stringify(ruleFile))
  writeFileSync(join(cwd, 'test.json'), JSON.stringify({ rule_files: ['rules.json'], tests: [story] }))
  await expect(execa({ cwd })`promtool test rules test.json`).resolves.toMatchObject({ exitCode: 0 })
})

test('every alert fires in a story and has a runbook entry', () => {
  const names = rules.map(({ alert }) => alert).sort()
  const fired = stories.flatMap(([, , firing]) => Object.values(firing).filter(Boolean))
  expect([...new Set(fired)].map((name) => `Seatkeeper${name}`).sort()).toEqual(names)
  expect(
    readFileSync('docs/runbooks.md', 'utf8')
      .match(/(?<=^## )Seatkeeper\w+$/gm)
      ?.sort(),
  ).toEqual(names)
})

test('the rule file serves a Prometheus without its operator as it is', async () => {
  const { stdout } = await execa`promtool check rules --lint-fatal charts/seatkeeper/files/alerts.yaml`
  expect(stdout).toContain(`${rules.length} rules found`)
})

test('alerts can be left out, labelled and linked to their runbooks', async () => {
  const { groups } = await rendered({
    disabled: [rules[0].alert],
    labels: { team: 'data' },
    runbookUrl: 'https://wiki.example/runbooks',
  })
  expect(groups[0].rules).toHaveLength(rules.length - 1)
  expect(groups[0].rules[0]).toMatchObject({
    labels: { team: 'data', severity: 'critical' },
    annotations: { runbook_url: 'https://wiki.example/runbooks#seatkeeperseatnotconsuming' },
  })
  await expect(template({ monitoring: { alerts: { enabled: true, disabled: ['Typo'] } } })).rejects.toThrow(
    'names "Typo"',
  )
})
