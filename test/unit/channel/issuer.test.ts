import 'reflect-metadata'
import { KeyObject, webcrypto } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { BasicConstraintsExtension, SubjectAlternativeNameExtension, X509CertificateGenerator } from '@peculiar/x509'
import { expect, test } from 'vitest'
import { readKeyPair } from '../../../operator/webhook/trust.ts'
import { scratch } from '../../support/scratch.ts'
import { startOperator, startReporter, until } from './stage.ts'

const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' }

async function certify(host: string, extension: any, issuer?: any) {
  const { publicKey, privateKey } = await webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify'])
  const subject = `CN=${host}`
  const certificate = await X509CertificateGenerator.create({
    subject,
    issuer: issuer?.subject ?? subject,
    publicKey,
    signingKey: issuer?.privateKey ?? privateKey,
    signingAlgorithm: algorithm,
    extensions: [extension],
  })
  return { subject, privateKey, pem: `${certificate.toString('pem')}\n` }
}

const root = await certify('root', new BasicConstraintsExtension(true))
const intermediate = await certify('intermediate', new BasicConstraintsExtension(true), root)
const forLocalhost = new SubjectAlternativeNameExtension([{ type: 'dns', value: 'localhost' }])

test.for([
  ['root', root],
  ['intermediate', intermediate],
] as const)("a sidecar accepts cert-manager's renewals where ca.crt is the %s", async ([, authority]) => {
  const directory = scratch()
  async function renew() {
    const { pem, privateKey } = await certify('localhost', forLocalhost, intermediate)
    const key = KeyObject.from(privateKey).export({ type: 'pkcs8', format: 'pem' })
    const files = { 'tls.crt': pem + intermediate.pem, 'tls.key': key, 'ca.crt': authority.pem }
    for (const [name, content] of Object.entries(files)) writeFileSync(join(directory, name), content)
    return readKeyPair(directory)
  }
  const { authorities } = await renew()
  const pod = startReporter((await startOperator({ served: await renew() })).port, 'a', { authorities })
  await until(() => pod.lines.length > 0)
  expect(pod.lines).toEqual(['Reporting to the operator.'])
})
