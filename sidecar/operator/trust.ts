import { X509Certificate } from 'node:crypto'
import { readFile, rename, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { createSecureContext, type SecureContext } from 'node:tls'

function holdsCertificate(pem: string): boolean {
  try {
    return Boolean(new X509Certificate(pem))
  } catch {
    return false
  }
}

/** Who vouches for the operator: those that the pod was given, until the operator itself names their successors. */
export class Trust {
  readonly #given: string
  readonly #file?: string
  #learnt?: string
  #saved = Promise.resolve()

  constructor(given: string, stateDir: string | undefined) {
    this.#given = given
    this.#file = stateDir && join(stateDir, 'operator-ca.pem')
  }

  async context(): Promise<SecureContext> {
    const known = this.#learnt ?? (this.#file && (await readFile(this.#file, 'utf8').catch(() => undefined)))
    const ca = known && holdsCertificate(known) ? known : this.#given
    // With an empty `ca` Node would trust the public authorities.
    if (!holdsCertificate(ca)) throw new Error("The operator's CA is no PEM certificate")
    // An issuer's ca.crt may be an intermediate, which the API server accepts too.
    return createSecureContext({ ca, minVersion: 'TLSv1.3', allowPartialTrustChain: true })
  }

  /** Rejects if they could not be stored, in which case they last as long as this process. */
  async learn(authorities: string): Promise<void> {
    if (authorities === this.#learnt || !holdsCertificate(authorities)) return
    this.#learnt = authorities
    const file = this.#file
    if (!file) return
    const save = (): Promise<void> => writeFile(`${file}.new`, authorities).then(() => rename(`${file}.new`, file))
    this.#saved = this.#saved.then(save, save)
    return this.#saved
  }
}
