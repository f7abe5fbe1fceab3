import type { Broker } from './broker.ts'
import { ClassicConsumer } from './classic-consumer.ts'
import { type Connection, DirectConnection } from './connection.ts'
import type { ClientConfig, Consumer, Host } from './consumer.ts'
import { EpochConsumer } from './epoch-consumer.ts'

/** One process of the app. */
export class App implements Host {
  readonly podName: string
  readonly fail: () => void
  alive = true
  closing = false
  consumers: Consumer[] = []
  readonly #broker: Broker
  readonly #proxy?: Pick<Host, 'connect'>

  constructor(broker: Broker, podName: string, fail: () => void, proxy?: Pick<Host, 'connect'>) {
    this.#proxy = proxy
    this.#broker = broker
    this.podName = podName
    this.fail = fail
  }

  connect(consumer: Consumer): Connection {
    return this.#proxy?.connect(consumer) ?? new DirectConnection(this.#broker, consumer)
  }

  /** Starts one consumer thread. */
  consume(config: ClientConfig): void {
    const Kind = this.#broker.shape.protocol === 'Classic' ? ClassicConsumer : EpochConsumer
    const consumer = new Kind(this.#broker, this, config)
    this.consumers.push(consumer)
    consumer.join()
  }

  close(): void {
    this.closing = true
    for (const consumer of this.consumers) consumer.close()
  }

  exit(): void {
    this.alive = false
    for (const consumer of this.consumers) consumer.kill()
  }
}
