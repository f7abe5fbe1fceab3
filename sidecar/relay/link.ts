import type { Api, RequestInput, ResponseOf } from '../../protocol/api.ts'

/** An app's connection to a broker, as the sidecar may borrow it: the sidecar has no credentials of its own. */
export interface Link {
  readonly open: boolean
  /** The app closed it, and not the broker. */
  readonly hungUp: boolean
  /** Calls the listener when the connection closes, or at once if it has. */
  onClose(listener: () => void): void
  /** Calls the listener if the app sends another request while the present one is being handled. */
  onNextRequest(listener: () => void): void
  /** Answers the oldest request in place of the broker, whose response is dropped. False if that has begun. */
  answerEarly(correlationId: number, answer: Buffer): boolean
  /** Sends a request whose response the app never sees. Rejects if the connection closes first. */
  ask<A extends Api>(api: A, version: number, body: RequestInput<A>): Promise<ResponseOf<A>>
}

/** Turns a broker's payload into the frame for the app. */
export type Rewrite = (payload: Buffer) => Buffer | Promise<Buffer>

/** What becomes of a request that was read whole: the sidecar answers it, or sends this frame in its place. */
export type Handling = { answer: Buffer } | { forward: Buffer; rewrite?: Rewrite }

/** What becomes of a request, judged by its first bytes. */
export type Treatment =
  | { kind: 'stream'; rewrite?: Rewrite }
  | { kind: 'unanswered' }
  | { kind: 'read'; handle(payload: Buffer, link: Link): Handling | Promise<Handling> }
