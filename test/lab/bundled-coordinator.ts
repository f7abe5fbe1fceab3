import { type ChildProcess, spawn } from 'node:child_process'
import { mkdirSync, openSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import kafkajs from 'kafkajs'
import { cli } from '../support/cli.ts'
import { waitFor } from './shell.ts'

function logged(logFile: string, event: string) {
  const lines = readFileSync(logFile, 'utf8').split('\n').slice(0, -1)
  return lines.filter((line) => line.includes(`"event":"${event}"`)).map((line) => JSON.parse(line))
}

export const countRebalanceEvents = (logFile: string, groupId: string) =>
  ['rebalanced', 'emptied'].flatMap((event) => logged(logFile, event)).filter((line) => line.groupId === groupId).length

/** `seatkeeper coordinator` as a process, with as much of Kafka's interface as a scenario uses. */
export class BundledCoordinator {
  logFile: string
  #child?: ChildProcess

  constructor(directory: string) {
    mkdirSync(directory, { recursive: true })
    this.logFile = join(directory, 'coordinator.log')
  }

  async start(host: string, port: number) {
    const log = openSync(this.logFile, 'w')
    // As on the lab's Kafka.
    const settings = ['--config', 'group.initial.rebalance.delay.ms=0']
    const command = [cli, 'coordinator', '--host', host, '--port', String(port), ...settings]
    this.#child = spawn(process.execPath, command, { stdio: ['ignore', log, log] })
    await waitFor('the coordinator', () => this.servers().length > 0)
  }

  stop() {
    this.#child?.kill('SIGKILL')
  }

  servers() {
    return logged(this.logFile, 'listening').map(({ host, port }) => `${host}:${port}`)
  }

  rebalances(groupId: string) {
    return countRebalanceEvents(this.logFile, groupId)
  }

  client(clientId = 'lab') {
    const logLevel = kafkajs.logLevel.NOTHING
    return new kafkajs.Kafka({ clientId, brokers: this.servers(), connectionTimeout: 30_000, logLevel })
  }

  async createTopic(topic: string, numPartitions: number) {
    const admin = this.client().admin()
    await admin.connect()
    await admin.createTopics({ topics: [{ topic, numPartitions }] }).finally(() => admin.disconnect())
  }
}
