import { idleTimer } from '../../coordinator/timers.ts'
import type { Broker } from './broker.ts'
import type { Connection } from './connection.ts'

/** The process that a consumer runs in. */
export interface Host {
  readonly podName: string
  connect(consumer: Consumer): Connection
  /** The client has met an error that it does not retry. */
  fail(): void
}

export interface ClientConfig {
  instanceId?: string
  sessionTimeoutMs: number
}

/** The default of max.poll.interval.ms. */
export const rebalanceTimeoutMs = 300_000

/** One consumer, behaving as the Java client does. It starts with `join`. */
export abstract class Consumer {
  readonly host: Host
  readonly config: ClientConfig
  running = true
  reading: number[] = []
  memberId = ''
  protected readonly broker: Broker
  protected readonly connection: Connection
  protected readonly timer = idleTimer()

  constructor(broker: Broker, host: Host, config: ClientConfig) {
    this.broker = broker
    this.host = host
    this.config = config
    this.connection = host.connect(this)
    broker.consumers.add(this)
  }

  get parked(): boolean {
    return this.connection.parked
  }

  abstract join(): void

  protected abstract leave(left: () => void): void

  close(): void {
    if (!this.running) return
    this.#stop()
    this.leave(() => this.connection.close())
  }

  /** Ends it without a word to the broker. */
  kill(): void {
    this.#stop()
    this.connection.close()
  }

  #stop(): void {
    this.running = false
    this.broker.ledger.stop(this.host.podName, this.reading)
    this.reading = []
    this.broker.clock.cancel(this.timer)
    this.broker.consumers.delete(this)
  }

  protected read(partitions: number[]): void {
    this.broker.ledger.change(this.host.podName, this.reading, partitions)
    this.reading = partitions
  }

  protected giveUp(): void {
    this.kill()
    this.host.fail()
  }
}
