import type { Duplex } from 'node:stream'
import { FrameSplitter, frame } from '../protocol/frames.ts'
import type { Read } from './messages.ts'

/** Room for a report of about 500 slots. */
export const maxMessageBytes = 128 * 1024
/** The least time between two reports. */
export const reportSpacingMs = 50
export const defaultPingMs = 10_000

const silentPings = 2.5
/** Messages between two pings. Twice what a sidecar can send. */
const messageAllowance = (2 * defaultPingMs) / reportSpacingMs
const ping = frame()

export const encode = (message: object): Buffer => frame(Buffer.from(JSON.stringify(message)))

export interface Listener<In> {
  read: Read<In>
  /** May throw, which ends the connection. */
  receive: (message: In) => void
  pingMs?: number
}

/**
 * One end of a connection: JSON messages, each after its size. An empty one is a ping. TLS keeps them whole, secret
 * and in order, and the connection ends at the first thing that is amiss.
 */
export class Peer<In, Out extends object> {
  /** Resolves with the cause, if the connection did not simply close. */
  readonly closed: Promise<NodeJS.ErrnoException | undefined>
  readonly #socket: Duplex

  constructor(socket: Duplex, { read, receive, pingMs = defaultPingMs }: Listener<In>) {
    this.#socket = socket
    const splitter = new FrameSplitter(maxMessageBytes)
    let allowance = messageAllowance
    // TCP's keep-alive would reach only as far as a mesh's proxy, and a frozen process's kernel would answer it.
    const silence = setTimeout(() => this.close(new Error('No answer')), pingMs * silentPings).unref()
    // The two ends take turns, so that a path which delays more and more cannot pass old pings off as new.
    const turn = setTimeout(() => {
      allowance = messageAllowance
      if (socket.writable) socket.write(ping)
    }, pingMs / 2).unref()

    const take = (payload: Buffer): void => {
      if (--allowance < 0) throw new Error('Too many messages')
      if (payload.length === 0) {
        silence.refresh()
        turn.refresh()
        return
      }
      const message = read(JSON.parse(payload.toString()))
      if (message) receive(message)
    }
    socket.on('data', (chunk: Buffer) => {
      try {
        for (const payload of splitter.push(chunk)) if (socket.writable) take(payload)
      } catch (error) {
        this.close(error as Error)
      }
    })
    this.closed = new Promise((resolve) => {
      // Node leaves a TLS socket open after a record that fails its check.
      socket.on('error', (error) => {
        socket.destroy()
        resolve(error)
      })
      socket.once('close', () => {
        clearTimeout(silence)
        clearTimeout(turn)
        resolve(undefined)
      })
    })
  }

  get open(): boolean {
    return this.#socket.writable
  }

  send(message: Out): void {
    if (this.open) this.#socket.write(encode(message))
  }

  /** Sends a last message, and receives no more. */
  end(message: Out): void {
    if (this.open) this.#socket.end(encode(message), () => this.close())
  }

  close(cause?: Error): void {
    this.#socket.destroy(cause)
  }
}
