// The client's side of SCRAM (RFC 5802), with no channel binding. Like Kafka, it does not normalize the password.
import { createHash, createHmac, pbkdf2, randomBytes } from 'node:crypto'
import { promisify } from 'node:util'
import { ConnectionError } from './connection-failure.ts'

/** Sends one SASL message, and resolves to the broker's. */
export type Exchange = (message: string) => Promise<string>

const GS2_HEADER = 'n,,'
const KEY_BYTES = { sha256: 32, sha512: 64 }
/** Kafka's own limits. Fewer would weaken the password, and more would tie up the threads that DNS lookups need. */
const ITERATIONS = { least: 4096, most: 16_384 }

export async function scram(
  hash: keyof typeof KEY_BYTES,
  { username, password }: { username: string; password: string },
  exchange: Exchange,
): Promise<void> {
  const hmac = (key: Buffer, text: string): Buffer => createHmac(hash, key).update(text).digest()
  const clientNonce = randomBytes(24).toString('hex')
  const clientFirst = `n=${username.replaceAll('=', '=3D').replaceAll(',', '=2C')},r=${clientNonce}`

  const serverFirst = await exchange(GS2_HEADER + clientFirst)
  const [, nonce = '', salt = '', count] = /^r=([^,]+),s=([^,]+),i=(\d+)(?:,|$)/.exec(serverFirst) ?? []
  const iterations = Number(count)
  if (!nonce.startsWith(clientNonce) || iterations < ITERATIONS.least || iterations > ITERATIONS.most)
    throw new ConnectionError('SCRAM_SERVER_INVALID')

  const salted = await promisify(pbkdf2)(password, Buffer.from(salt, 'base64'), iterations, KEY_BYTES[hash], hash)
  const clientFinal = `c=${btoa(GS2_HEADER)},r=${nonce}`
  const transcript = [clientFirst, serverFirst, clientFinal].join(',')
  const clientKey = hmac(salted, 'Client Key')
  const clientSignature = hmac(createHash(hash).update(clientKey).digest(), transcript)
  const proof = Buffer.from(clientKey.map((byte, index) => byte ^ clientSignature.readUInt8(index)))

  const [verifier = ''] = (await exchange(`${clientFinal},p=${proof.toString('base64')}`)).split(',')
  if (verifier.startsWith('e=')) throw new ConnectionError('SASL_AUTHENTICATION_FAILED')
  // Only a server that knows the password can sign the transcript.
  if (verifier !== `v=${hmac(hmac(salted, 'Server Key'), transcript).toString('base64')}`)
    throw new ConnectionError('SCRAM_SERVER_INVALID')
}
