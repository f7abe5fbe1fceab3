/** The operator drops a sidecar that it has not heard from for this long. */
const silenceMs = 25_000

interface Line {
  /** `silent`: nothing arrives, and the operator still has the last report. */
  state: 'down' | 'up' | 'silent'
  /** A report is about to be sent. */
  due?: boolean
  /** When the last command that is on its way arrives. */
  commandAt?: number
}

/** Carries reports and commands, with the delays and losses of the real channel. */
export class Channel {
  /** A network policy is in the way. */
  #blocked: boolean
  #lines = new Map<any, Line>()
  #cutOff = new Set()
  #history

  constructor(history, blocked) {
    this.#history = history
    this.#blocked = blocked
  }

  started(sidecar) {
    this.#call(sidecar, 100)
  }

  /** The operator notices a closed connection at once, unless it hears nothing anyway. */
  stopped(sidecar) {
    if (this.#lines.get(sidecar)?.state === 'up') this.#history.operator.hear(sidecar.pod, undefined)
    this.#lines.delete(sidecar)
  }

  changed(sidecar) {
    const line = this.#lines.get(sidecar)
    if (line?.state !== 'up' || line.due) return
    line.due = true
    this.#history.stage.clock.after(this.#history.dice.between(1, 100), () => {
      line.due = false
      if (this.#lines.get(sidecar) === line && line.state === 'up')
        this.#history.operator.hear(sidecar.pod, sidecar.report())
    })
  }

  isConnected(sidecar) {
    return this.#lines.get(sidecar)?.state !== 'down'
  }

  send(podUid, command) {
    const [sidecar, line] = [...this.#lines].find(([{ pod }]) => pod.uid === podUid) ?? []
    if (line?.state !== 'up') return
    const { stage, dice } = this.#history
    line.commandAt = Math.max(line.commandAt ?? 0, stage.clock.now + dice.between(1, 50))
    stage.clock.setTimer(line.commandAt - stage.clock.now, () => {
      if (this.#lines.get(sidecar) === line && line.state === 'up') sidecar.obey(command)
    })
  }

  /** Closes every connection. The sidecars call again within the given time. */
  reset(withinMs) {
    for (const sidecar of [...this.#lines.keys()]) {
      this.#history.operator.hear(sidecar.pod, undefined)
      this.#call(sidecar, withinMs)
    }
  }

  /** Drops a pod's packets without a word, and returns how to end that. */
  cutOff(sidecar) {
    const { operator, stage } = this.#history
    const line = this.#lines.get(sidecar)
    this.#cutOff.add(sidecar)
    const drop = () => {
      if (line?.state !== 'silent') return
      line.state = 'down'
      operator.hear(sidecar.pod, undefined)
    }
    if (line?.state === 'up') line.state = 'silent'
    stage.clock.after(silenceMs, drop)
    return () => {
      drop()
      this.#cutOff.delete(sidecar)
      if (this.#lines.has(sidecar)) this.#call(sidecar, 1000)
    }
  }

  #call(sidecar, withinMs) {
    const { operator, stage, dice } = this.#history
    const line: Line = { state: 'down' }
    this.#lines.set(sidecar, line)
    if (this.#blocked) return
    stage.clock.after(dice.between(1, withinMs), () => {
      if (this.#lines.get(sidecar) !== line || !operator.running || this.#cutOff.has(sidecar)) return
      line.state = 'up'
      operator.hear(sidecar.pod, sidecar.report())
    })
  }
}
