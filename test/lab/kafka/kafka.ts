import { readFileSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import kafkajs, { type Admin } from 'kafkajs'
import { Broker, type BrokerLayout } from './broker.ts'
import { readIdentity } from './certificates.ts'
import { countRebalances } from './log.ts'

/** A cluster that `startKafka` made in `dir`, in this process or in another. */
export class Kafka {
  dir: string
  #clusterId?: string
  #stopZooKeeper?: () => unknown
  /** Every broker writes to this one file. */
  logFile: string
  brokers: Broker[]
  #temporary: boolean

  constructor(dir: string, stopZooKeeper?: () => unknown) {
    const layout = JSON.parse(readFileSync(join(dir, 'layout.json'), 'utf8'))
    this.dir = dir
    this.#clusterId = layout.clusterId
    this.#stopZooKeeper = stopZooKeeper
    this.logFile = layout.logFile
    this.brokers = layout.brokers.map((broker: BrokerLayout) => new Broker(broker))
    this.#temporary = layout.temporary
  }

  /** With ZooKeeper the first broker chooses it. */
  get clusterId() {
    return this.#clusterId ?? /Cluster ID = (\S+)/.exec(readFileSync(this.logFile, 'utf8'))![1]!
  }

  /** Every broker's address on one listener. */
  servers(listener = 'PLAINTEXT') {
    return this.brokers.map((broker) => broker.listeners[listener]!)
  }

  /** The plaintext addresses, joined by commas. */
  get bootstrap() {
    return this.servers().join()
  }

  /** A secure cluster's `ca`, or the client certificate of one of its users. */
  identity(name: string) {
    return readIdentity(join(this.dir, 'tls'), name)
  }

  rebalances(groupId: string) {
    return countRebalances(this.logFile, groupId)
  }

  /** A silent, patient kafkajs client on the plaintext listener. */
  client(clientId = 'lab') {
    const patience = { connectionTimeout: 30_000, retry: { retries: 30, initialRetryTime: 100, maxRetryTime: 2000 } }
    return new kafkajs.Kafka({ clientId, brokers: this.servers(), logLevel: kafkajs.logLevel.NOTHING, ...patience })
  }

  async withAdmin<T>(use: (admin: Admin) => Promise<T>) {
    const admin = this.client().admin()
    await admin.connect()
    return use(admin).finally(() => admin.disconnect())
  }

  /** Resolves once every partition has a leader that answers. */
  createTopic(topic: string, partitions = 1) {
    return this.withAdmin(async (admin) => {
      await admin.createTopics({ topics: [{ topic, numPartitions: partitions }], waitForLeaders: false })
      const deadline = Date.now() + 120_000
      for (;;) {
        try {
          return void (await admin.fetchTopicOffsets(topic))
        } catch (error) {
          if (Date.now() > deadline) throw error
          await new Promise((resolve) => setTimeout(resolve, 100))
        }
      }
    })
  }

  /** Kills every broker. */
  async stop() {
    await Promise.all(this.brokers.map((broker) => broker.kill()))
    this.#stopZooKeeper?.()
    if (this.#temporary) await rm(this.dir, { recursive: true, force: true })
  }
}
