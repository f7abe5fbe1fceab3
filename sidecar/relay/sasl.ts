import { saslAuthenticate, saslHandshake } from '../../protocol/apis/index.ts'
import { decodeRequest } from '../../protocol/messages.ts'
import { ProtocolError } from '../../protocol/reader.ts'

const tokensByMechanism = new Map([
  ['PLAIN', 1],
  ['OAUTHBEARER', 1],
  ['SCRAM-SHA-256', 2],
  ['SCRAM-SHA-512', 2],
])

/** Follows an app's authentication just far enough to keep out of its way. It never looks at a credential. */
export class SaslProgress {
  /** A broker closes a connection on any other request in the middle of an authentication. */
  underWay = false
  #rawTokensLeft = 0

  /** Takes the start of each frame in turn. After a version 0 handshake, tokens are frames with no header. */
  isRawToken(head: Buffer): boolean {
    if (this.#rawTokensLeft > 0) {
      this.#rawTokensLeft--
      return true
    }
    const key = head.length < 2 ? undefined : head.readInt16BE()
    this.underWay = key === saslHandshake.key || key === saslAuthenticate.key
    if (key === saslHandshake.key) this.#rawTokensLeft = rawTokensAfter(head)
    return false
  }
}

function rawTokensAfter(handshake: Buffer): number {
  const { header, body } = decodeRequest(saslHandshake, handshake)
  // It signs the name of the host that it dials, which here is loopback.
  if (body.mechanism === 'AWS_MSK_IAM')
    throw new ProtocolError(
      'AWS_MSK_IAM cannot pass a proxy. Set sasl.mechanism to OAUTHBEARER, with the same AWS library',
    )
  const count = header.apiVersion > 0 ? 0 : tokensByMechanism.get(body.mechanism)
  if (count !== undefined) return count
  throw new ProtocolError(`a version 0 SASL handshake works only with ${[...tokensByMechanism.keys()].join(', ')}`)
}
