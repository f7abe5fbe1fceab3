// What each set-up costs in each event, on the lab. EVENT, CLIENT and SET_UP narrow the run, each to the names that match it.
import { Scenario } from '../../e2e/harness/scenario.ts'
import type { Traffic } from '../../e2e/harness/traffic.ts'
import { until } from '../../e2e/harness/until.ts'
import { REPEATS, save, shown, spreads } from '../results.ts'
import { EVENTS, PODS } from './events.ts'
import { figuresOf } from './figures.ts'
import { CLIENTS, SET_UPS } from './set-ups.ts'

const LONGEST = 'Hand-set, 5 min'

/** Groups take turns at starting pods, so that no restart is slow because of another's. Their waiting overlaps. */
let lastTurn: Promise<unknown> = Promise.resolve()
function inTurn<T>(work: () => Promise<T>) {
  const turn = lastTurn.then(work)
  lastTurn = turn
  return turn
}

function deliveriesOf(scenario: Scenario, traffic: Traffic) {
  return scenario.output.runs.flatMap(({ pod, lines, ended }) =>
    lines.flatMap(({ at, fields: { event, topic, partition, offset } }) => {
      const record = `${topic}:${partition}@${offset}`
      const sentAt = event === 'processed' && traffic.sentAt.get(record)
      return sentAt ? { record, partition, sentAt, at, pod, endedAt: ended ? lines.at(-1)!.at : undefined } : []
    }),
  )
}

/** Waits for a Stable group of this size that has caught up, and is still that group afterwards. */
async function calm(scenario: Scenario, traffic: Traffic, members: number) {
  const atRest = async () => {
    await scenario.stable(members)
    const before = scenario.group.rebalances()
    await traffic.audit()
    await scenario.stable(members)
    return scenario.group.rebalances() === before
  }
  await until('the group to come to rest', atRest, { deadlineMs: 600_000 })
}

async function measure(clientName: string, setUp: string) {
  const client = CLIENTS[clientName]
  const scenario = await Scenario.open('bench')
  try {
    const app = await inTurn(() => scenario.deploy(client.example, { replicas: PODS, ...SET_UPS[setUp]!(client) }))
    const traffic = await scenario.produce()
    const figures = {}
    for (const [name, event] of Object.entries(EVENTS).filter(([name]) => events.includes(name))) {
      await calm(scenario, traffic, PODS)
      const before = scenario.group.rebalances()
      const since = await inTurn(async () => {
        const now = Date.now()
        await event.play(app)
        return now
      })
      await calm(scenario, traffic, event.members)
      figures[name] = {
        rebalances: scenario.group.rebalances() - before,
        ...figuresOf(deliveriesOf(scenario, traffic), since),
      }
      console.error(clientName, '|', setUp, '|', name, JSON.stringify(figures[name]))
      if (event.undo) await inTurn(() => event.undo!(app).then(() => app.rolledOut()))
    }
    return figures
  } finally {
    await scenario.close()
  }
}

const chosen = (all: object, wanted = '') => Object.keys(all).filter((name) => name.match(wanted))
const events = chosen(EVENTS, process.env.EVENT)
const clients = chosen(CLIENTS, process.env.CLIENT)
const setUps = chosen(SET_UPS, process.env.SET_UP)
const runs = new Map<string, any[]>()

async function record(client: string, setUp: string) {
  const figures = await measure(client, setUp)
  runs.set(client + setUp, [...(runs.get(client + setUp) ?? []), figures])
}

for (let repeat = 0; repeat < REPEATS; repeat++) {
  // The longest set-up mostly waits, so it runs for all clients at once, beside the others taking turns.
  await Promise.all(
    setUps.map(async (setUp) => {
      if (setUp === LONGEST) await Promise.all(clients.map((client) => record(client, setUp)))
      else for (const client of clients) await record(client, setUp)
    }),
  )
  const rows = events.flatMap((event) =>
    clients.flatMap((client) =>
      setUps.map((setUp) => ({
        event,
        client,
        setUp,
        figures: spreads(runs.get(client + setUp)!.map((run) => run[event])),
      })),
    ),
  )
  save('disruption', { repeats: repeat + 1, rows })
  const cells = (figures) =>
    Object.fromEntries(Object.entries(figures).map(([name, figure]: any) => [name, shown(figure)]))
  if (repeat === REPEATS - 1) console.table(rows.map(({ figures, ...row }) => ({ ...row, ...cells(figures) })))
}
