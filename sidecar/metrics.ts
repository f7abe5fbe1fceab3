import { Counter, Gauge, Registry } from 'prom-client'

export const groupEvents = [
  'joined',
  'leave_held',
  'leave_sent',
  'resubscribed',
  'fenced',
  'unreleased',
  'let_go',
  'gave_up',
] as const
export type GroupEvent = (typeof groupEvents)[number]

/** Plain numbers, which the data path can add to for nothing. They become metrics when scraped. */
export class Tally {
  bytes = { fromApp: 0, fromBroker: 0 }
  protocolErrors = { app: 0, broker: 0 }
  connectFailures = 0
}

export interface Readings {
  tally: Tally
  connections(): number
  brokers(): number
  terminating(): boolean
  reporting(): boolean
  groups: ReadonlyMap<string, { parked: number; group: { slotsInUse: number; events: Record<GroupEvent, number> } }>
}

type Sample = [labels: Record<string, string>, value: number]

/** Labels take their values from the command line or from fixed lists, never from traffic. */
export function createRegistry({ tally, groups, ...now }: Readings): Registry {
  const registry = new Registry()
  function define(name: string, help: string, labelNames: string[], read: () => Sample[]): void {
    const Metric = name.endsWith('_total') ? Counter : Gauge
    const metric: Counter | Gauge = new Metric({
      name: `seatkeeper_sidecar_${name}`,
      help,
      labelNames,
      registers: [registry],
      collect() {
        metric.reset()
        for (const [labels, value] of read()) metric.inc(labels, value)
      },
    })
  }

  define('connections', 'Open connections from the app.', [], () => [[{}, now.connections()]])
  define('brokers', 'Broker addresses that have a loopback port.', [], () => [[{}, now.brokers()]])
  define('terminating', '1 once the pod is terminating.', [], () => [[{}, Number(now.terminating())]])
  define('reporting', '1 while it reports to the operator.', [], () => [[{}, Number(now.reporting())]])
  define('slots', 'Instance ids that a connected consumer uses.', ['group'], () =>
    [...groups].map(([id, { group }]) => [{ group: id }, group.slotsInUse]),
  )
  define('parked_consumers', 'Consumers that stand by with no seat.', ['group'], () =>
    [...groups].map(([id, { parked }]) => [{ group: id }, parked]),
  )
  define(
    'group_events_total',
    'Joins, leaves, handovers, changed subscriptions and refused joins.',
    ['group', 'event'],
    () =>
      [...groups].flatMap(([id, { group }]) =>
        groupEvents.map((event): Sample => [{ group: id, event }, group.events[event]]),
      ),
  )
  define('bytes_total', 'Bytes read, by the side that sent them.', ['from'], () => [
    [{ from: 'app' }, tally.bytes.fromApp],
    [{ from: 'broker' }, tally.bytes.fromBroker],
  ])
  define('protocol_errors_total', 'Connections closed for what one side sent.', ['from'], () =>
    Object.entries(tally.protocolErrors).map(([from, count]) => [{ from }, count]),
  )
  define('connect_failures_total', 'Failed connections to brokers.', [], () => [[{}, tally.connectFailures]])
  define('resident_memory_bytes', 'Resident memory of the process.', [], () => [[{}, process.memoryUsage.rss()]])
  define('cpu_seconds_total', 'User and system CPU time of the process.', [], () => {
    const { user, system } = process.cpuUsage()
    return [[{}, (user + system) / 1e6]]
  })
  return registry
}
