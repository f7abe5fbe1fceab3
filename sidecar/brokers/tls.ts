import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { createSecureContext, type SecureContext } from 'node:tls'

/** Paths of PEM files. `ca` may be a directory of them. With no `ca`, the public authorities are trusted. */
export interface TlsFiles {
  ca?: string
  cert?: string
  key?: string
}

/** A Secret of CAs may also hold a certificate that one of them has signed. */
const signedCertificates = ['ssl.keystore.crt', 'user.crt', 'tls.crt']

function readAuthorities(path: string): string {
  if (!statSync(path).isDirectory()) return readFileSync(path, 'utf8')
  const names = readdirSync(path).filter((name) => name.endsWith('.crt') && !signedCertificates.includes(name))
  // The kubelet removes a key's file before the link to it.
  const files = names.map((name) => join(path, name)).filter(existsSync)
  const texts = files.map((file) => readFileSync(file, 'utf8').replace(/^\uFEFF/, ''))
  return texts.filter((text) => text.includes('-----BEGIN')).join('\n')
}

/** The returned function reads the files each time, so that a rotated Secret needs no restart. */
export function secureContextFrom(files: TlsFiles): () => SecureContext {
  let loaded: { pem: string; context: SecureContext } | undefined
  return () => {
    const ca = files.ca && readAuthorities(files.ca)
    const [cert, key] = [files.cert, files.key].map((file) => file && readFileSync(file, 'utf8'))
    const pem = [ca, cert, key].join()
    // Node reads an empty list of authorities as leave to trust the public ones.
    if (files.ca && !ca?.includes('-----BEGIN')) throw new Error(`${files.ca} holds no PEM certificate`)
    if (loaded?.pem !== pem) loaded = { pem, context: createSecureContext({ ca, cert, key }) }
    return loaded.context
  }
}
