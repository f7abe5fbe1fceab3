import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'

/** The broker's validator makes the same secret, and takes the access key for the user. */
export const awsKeysOf = (user: string) => ({ accessKeyId: user, secretAccessKey: `secret-of-${user}` })

/** Gives a process the identity `operator`, and no way to any AWS but this stand-in. */
export const awsEnvironment = (stsUrl: string, user = 'operator') => ({
  AWS_ACCESS_KEY_ID: awsKeysOf(user).accessKeyId,
  AWS_SECRET_ACCESS_KEY: awsKeysOf(user).secretAccessKey,
  AWS_ENDPOINT_URL: stsUrl,
  AWS_EC2_METADATA_DISABLED: 'true',
})

export const arnOf = (role: string) => `arn:aws:iam::111122223333:role/${role}`

/** AssumeRole alone. `roles` has the external id that each demands, or `*` for one that demands none. */
export async function startSts(roles: Record<string, string>, host = '127.0.0.1', port = 0) {
  const asked: { role: string; externalId: string | null }[] = []
  const server = createServer(async (request, response) => {
    const form = new URLSearchParams(await text(request))
    const [role, externalId] = [form.get('RoleArn')!.split('/').at(-1)!, form.get('ExternalId')]
    asked.push({ role, externalId })
    const isOperator = request.headers.authorization?.includes('Credential=operator/')
    if (!isOperator || !['*', externalId].includes(roles[role]!))
      return void response.writeHead(403).end('<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>')
    const { accessKeyId, secretAccessKey } = awsKeysOf(role)
    response.end(`<AssumeRoleResponse><AssumeRoleResult><Credentials>
      <AccessKeyId>${accessKeyId}</AccessKeyId><SecretAccessKey>${secretAccessKey}</SecretAccessKey>
      <SessionToken>session</SessionToken><Expiration>${new Date(Date.now() + 3_600_000).toISOString()}</Expiration>
      </Credentials></AssumeRoleResult></AssumeRoleResponse>`)
  })
  await once(server.listen(port, host), 'listening')
  return { url: `http://${host}:${(server.address() as AddressInfo).port}`, asked, close: () => void server.close() }
}
