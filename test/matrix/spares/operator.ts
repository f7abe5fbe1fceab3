import { LocalOperator } from '../../../demo/operator.ts'
import { describeReport } from '../../simulation/trace.ts'

/** Tells what it hears and does, and can lose a pod's channel. */
export class Operator extends LocalOperator {
  story: string[] = []
  /** Sees each report before the loop does. */
  onReport = () => {}
  /** The pods whose calls do not get through. */
  cutOff = new Set<string>()
  #sockets = new Map()
  #sidecars

  tell(line: string) {
    this.story.push(`${new Date().toISOString().slice(14, 23)} ${line.replace(/(lab\.matrix\.)?spares-\w{8}/g, 'app')}`)
  }

  /** Ends a pod's connection, and keeps it from making another until `cutOff` loses it. */
  cut(uid: string) {
    this.cutOff.add(uid)
    this.#sockets.get(uid)?.destroy()
  }

  admits(uid: string) {
    return !this.cutOff.has(uid) && super.admits(uid)
  }

  accept(socket, sidecars) {
    super.accept(socket, sidecars)
    socket.on('data', (bytes) => this.#sockets.set(/"token":"([^"]+)"/.exec(bytes)?.[1], socket))
  }

  heard(uid: string) {
    this.tell(`${uid} reports ${describeReport(this.#sidecars.reportOf(uid))}`)
    this.onReport()
  }

  failed(error) {
    this.tell(`a reconcile failed: ${error}`)
  }

  ports(sidecars, ...more) {
    const ports = super.ports(sidecars, ...more)
    const sent = new Map()
    this.#sidecars = sidecars
    ports.perform.command = (uid, command) => {
      const line = `${uid} is told ${JSON.stringify(command).replaceAll('"', '')}`
      if (sent.get(uid + command.groupId) !== line) this.tell(line)
      sent.set(uid + command.groupId, line)
      sidecars.command(uid, command)
    }
    ports.store.record = (_, { notices }) => notices.map(({ reason, message }) => this.tell(`${reason}: ${message}`))
    return ports
  }
}
