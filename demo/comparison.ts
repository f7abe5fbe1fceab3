import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import kafkajs from 'kafkajs'
import { isRebalance, type Transition } from '../coordinator/transition.ts'
import { client, topic } from './consumer.ts'
import { type Environment, Keeper, podName } from './keeper.ts'
import { Processes } from './processes.ts'
import { type Figures, Side } from './side.ts'

/** In every group, so a spare takes the place of a member. */
export const replicas = 4

export interface Outcome {
  rollout: Figures
  scaleDown: Figures
  processed: number
  duplicates: number
}

export interface Comparison {
  produced: number
  /** Without Seatkeeper, with it, and with a spare. */
  sides: Outcome[]
}

type Progress = (groupId: string, step: string) => void

/** Rolls and scales down three groups at once, on one topic that is being written to. */
export async function compare(progress: Progress): Promise<Comparison> {
  const processes = new Processes()
  const log: Transition[] = []
  const { port: brokerPort } = await processes.listen<Transition>(
    [
      'coordinator',
      '--port=0',
      `--topic=${topic.name}:${topic.partitions}`,
      '--config=group.initial.rebalance.delay.ms=0',
    ],
    (transition) => log.push(transition),
  )
  const directory = await mkdtemp(join(tmpdir(), 'seatkeeper-demo-'))
  const rebalances = (id: string): number => log.filter((each) => isRebalance(each) && each.groupId === id).length
  const environment = { processes, brokerPort, directory, rebalances }
  const sides = [
    new Side('without', undefined, environment),
    new Side('with', new Keeper('with', 0, environment), environment),
    new Side('spare', new Keeper('spare', 1, environment), environment),
  ]
  try {
    return await play(sides, environment, progress)
  } finally {
    processes.killAll()
    for (const { keeper } of sides) keeper?.operator.stop()
    await rm(directory, { recursive: true })
  }
}

async function play(sides: Side[], environment: Environment, progress: Progress): Promise<Comparison> {
  const done = new AbortController()
  const [produced, results] = await Promise.all([
    produce(environment.brokerPort, done.signal),
    Promise.all(sides.map((side) => deploy(side, environment, progress))).finally(() => done.abort()),
  ])
  await environment.processes.until('every record to be processed', () =>
    sides.every(({ records }) => records.size >= produced),
  )
  return {
    produced,
    sides: results.map(({ side, ...figures }) => ({
      ...figures,
      processed: side.records.size,
      duplicates: side.duplicates,
    })),
  }
}

async function deploy(side: Side, { rebalances }: Environment, progress: Progress) {
  const { groupId } = side
  // A StatefulSet goes from the highest ordinal down.
  const ordinals = [...Array(replicas).keys()].reverse()
  const step = async (what: string, work: Promise<void>): Promise<void> => {
    const before = rebalances(groupId)
    await work
    progress(groupId, `${what}, rebalances: ${rebalances(groupId) - before}`)
  }
  await side.start(replicas)
  progress(groupId, `${replicas} consumers are up`)
  const rollout = await side.measure(async () => {
    for (const ordinal of ordinals) await step(`restarted ${podName(ordinal)}`, side.restart(ordinal))
  })
  const scaleDown = await side.measure(() => step(`scaled down to ${replicas - 1}`, side.scaleDown()))
  return { side, rollout, scaleDown }
}

/** Five records a second to each partition. Resolves to how many there were. */
async function produce(port: number, done: AbortSignal): Promise<number> {
  const producer = client(port, 'producer').producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner })
  const messages = Array.from({ length: topic.partitions }, (_, partition) => ({ partition, value: 'order' }))
  let count = 0
  await producer.connect()
  for (; !done.aborted; count += messages.length) {
    await producer.send({ topic: topic.name, messages })
    await sleep(200)
  }
  await producer.disconnect()
  return count
}
