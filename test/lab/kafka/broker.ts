import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, existsSync, openSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { execa } from 'execa'

const START_DEADLINE_MS = 240_000

export interface BrokerLayout {
  id: number
  /** The plaintext listener, as advertised. */
  address: string
  /** Every client listener as advertised, by name. */
  listeners: Record<string, string>
  /** Read at each start, so a test may edit it in between. */
  configFile: string
  pidFile: string
  logFile: string
  command: string[]
}

/** One broker process. Its state is on disk, so any process can control it. */
export class Broker {
  id: number
  address: string
  listeners: Record<string, string>
  configFile: string
  #layout: BrokerLayout

  constructor(layout: BrokerLayout) {
    this.id = layout.id
    this.address = layout.address
    this.listeners = layout.listeners
    this.configFile = layout.configFile
    this.#layout = layout
  }

  /** Undefined while the broker is down. */
  get pid() {
    if (!existsSync(this.#layout.pidFile)) return undefined
    return Number(readFileSync(this.#layout.pidFile, 'utf8'))
  }

  /** Resolves once the broker serves clients. Unless detached, it ends with this process. */
  async start({ detached = false } = {}) {
    const { command, logFile, pidFile } = this.#layout
    const log = openSync(logFile, 'a')
    const from = statSync(logFile).size
    const child = spawn(command[0]!, command.slice(1), { stdio: ['ignore', log, log], detached })
    closeSync(log)
    await once(child, 'spawn')
    writeFileSync(pidFile, String(child.pid))
    child.unref()
    const kill = () => child.kill('SIGKILL')
    if (!detached) process.once('exit', kill)
    child.once('exit', () => {
      process.off('exit', kill)
      if (this.pid === child.pid) rmSync(pidFile, { force: true })
    })

    const deadline = Date.now() + START_DEADLINE_MS
    const written = () => readFileSync(logFile).subarray(from).toString()
    const started = new RegExp(`nodeId=${this.id}] Kafka Server started|KafkaServer id=${this.id}] started`)
    while (!started.test(written())) {
      if (child.exitCode !== null || child.signalCode !== null || Date.now() > deadline) {
        kill()
        throw new Error(`Broker ${this.id} did not start. ${logFile} ends:\n${written().slice(-4000)}`)
      }
      await sleep(200)
    }
  }

  /** A controlled shutdown, which hands leadership over first. */
  stop() {
    return this.#end('SIGTERM')
  }

  kill() {
    return this.#end('SIGKILL')
  }

  async restart(options?: { detached?: boolean }) {
    await this.stop()
    await this.start(options)
  }

  async #end(signal: NodeJS.Signals) {
    const pid = this.pid
    if (pid === undefined) return
    // A pid file can outlive its process, and the pid may be another's by now.
    const running = async () =>
      (await execa({ reject: false })`ps -ww -o args= -p ${pid}`).stdout.includes(this.configFile)
    if (await running()) process.kill(pid, signal)
    while (await running()) await sleep(100)
    rmSync(this.#layout.pidFile, { force: true })
  }
}
