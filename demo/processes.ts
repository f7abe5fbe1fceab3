import { setMaxListeners } from 'node:events'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { execaNode } from 'execa'

const deadlineMs = 90_000

export interface Child {
  /** Asks it to stop, as the kubelet does, and waits until it has. */
  stop(): Promise<void>
}

/** Runs other `seatkeeper` commands. None outlives this process, and one that ends unasked fails every wait. */
export class Processes {
  readonly #ended = new AbortController()

  constructor() {
    setMaxListeners(0, this.#ended.signal)
  }

  start<Line>(args: string[], onLine: (line: Line) => void): Child {
    const child = execaNode(process.argv[1] ?? '', args, {
      ipc: false,
      reject: false,
      buffer: { stdout: false },
      cancelSignal: this.#ended.signal,
      killSignal: 'SIGKILL',
    })
    createInterface({ input: child.stdout }).on('line', (line) => onLine(JSON.parse(line)))
    let asked = false
    let running = true
    child.then(({ stderr }) => {
      running = false
      if (!asked) this.#ended.abort(new Error(`"${args.join(' ')}" ended by itself. ${stderr}`))
    })
    return {
      stop: () => {
        asked = true
        child.kill('SIGTERM')
        return this.until(`"${args.join(' ')}" to stop`, () => !running)
      },
    }
  }

  /** For a command whose first line names its port. */
  async listen<Line>(args: string[], onLine: (line: Line) => void = () => {}): Promise<Child & { port: number }> {
    let port = 0
    const child = this.start<Line & { port: number }>(args, (line) => {
      port ||= line.port
      onLine(line)
    })
    await this.until(`the ${args[0]} to listen`, () => port > 0)
    return { ...child, port }
  }

  async until(what: string, condition: () => boolean): Promise<void> {
    const deadline = performance.now() + deadlineMs
    while (!condition()) {
      this.#ended.signal.throwIfAborted()
      if (performance.now() > deadline) throw new Error(`Gave up waiting for ${what} after ${deadlineMs / 1000} s.`)
      await sleep(25)
    }
  }

  killAll(): void {
    this.#ended.abort()
  }
}
