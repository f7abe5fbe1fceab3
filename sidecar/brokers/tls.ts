import { readFileSync } from 'node:fs'
import { createSecureContext, type SecureContext } from 'node:tls'

/** Paths of PEM files. With no `ca`, the public authorities are trusted. */
export interface TlsFiles {
  ca?: string
  cert?: string
  key?: string
}

/** The returned function reads the files each time, so that a rotated Secret needs no restart. */
export function secureContextFrom(files: TlsFiles): () => SecureContext {
  let loaded: { pem: string; context: SecureContext } | undefined
  return () => {
    const [ca, cert, key] = [files.ca, files.cert, files.key].map((file) => file && readFileSync(file, 'utf8'))
    const pem = [ca, cert, key].join()
    // Node reads an empty list of authorities as leave to trust the public ones.
    if (files.ca && !ca?.includes('-----BEGIN')) throw new Error(`${files.ca} holds no PEM certificate`)
    if (loaded?.pem !== pem) loaded = { pem, context: createSecureContext({ ca, cert, key }) }
    return loaded.context
  }
}
