import { randomUUID } from 'node:crypto'
import {
  createCredentialChain,
  fromEnv,
  fromHttp,
  fromTemporaryCredentials,
  fromTokenFile,
} from '@aws-sdk/credential-providers'
import { generateAuthToken, generateAuthTokenFromCredentialsProvider } from 'aws-msk-iam-sasl-signer-js'
import { KafkaFailure } from './cluster-api.ts'
import type { IamLogin } from './msk.ts'
import { RetriableFailure } from './refusal.ts'
import type { Token } from './token.ts'

type Role = NonNullable<IamLogin['role']>

const failed = (message: string): KafkaFailure => new KafkaFailure('AuthenticationFailed', message)
const isDenial = (error: Error): boolean => error.name === 'AccessDenied'

/** The external id is all that keeps one tenant from another's role, so a role that does not demand it is not used. */
async function assume({ arn, externalId }: Role, region: string, timeoutMs: number) {
  const requestHandler = { connectionTimeout: timeoutMs, requestTimeout: timeoutMs, throwOnRequestTimeout: true }
  const clientConfig = { region, maxAttempts: 1, requestHandler }
  // Variables, IRSA or Pod Identity. The node's role is not the operator's to use.
  const own = await createCredentialChain(
    fromEnv(),
    fromTokenFile({ clientConfig }),
    fromHttp({ maxRetries: 0 }),
  )().catch(() => {
    throw failed(
      "The operator has no AWS identity. Give its service account one, with the chart's serviceAccount.annotations or EKS Pod Identity.",
    )
  })
  const attempt = (ExternalId: string) =>
    fromTemporaryCredentials({
      masterCredentials: own,
      clientConfig,
      params: { RoleArn: arn, RoleSessionName: 'seatkeeper', ExternalId },
    })().catch((error) => (isDenial(error) ? undefined : Promise.reject(error)))
  const credentials = await attempt(externalId)
  const fix = `Let its trust policy admit the operator's role on the condition that sts:ExternalId equals ${externalId}.`
  if (!credentials) throw failed(`The role ${arn} cannot be assumed. ${fix}`)
  if (await attempt(`seatkeeper/${randomUUID()}`))
    throw failed(`The role ${arn} is open to any namespace, so it is not used. ${fix}`)
  return credentials
}

/** A presigned request, which MSK takes as an OAUTHBEARER token. */
export async function sign({ role }: IamLogin, region: string, timeoutMs: number): Promise<Token> {
  const signing = role
    ? generateAuthTokenFromCredentialsProvider({
        region,
        awsCredentialsProvider: () => assume(role, region, timeoutMs),
      })
    : generateAuthToken({ region })
  const { token, expiryTime } = await signing.catch((error: NodeJS.ErrnoException) => {
    const message = `AWS gave no credentials (${error.code ?? error.name}). Check the AWS identity, and the way to STS in ${region}.`
    throw error instanceof KafkaFailure ? error : new RetriableFailure('AuthenticationFailed', message)
  })
  return { value: token, lifetimeMs: expiryTime - Date.now() }
}
