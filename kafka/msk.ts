// An MSK IAM token names a region and no broker, so whoever is shown one can use it. It goes only to Amazon's brokers.
import { parseAddress } from '../protocol/address.ts'
import { type ClusterSettings, KafkaFailure, type Sasl } from './cluster-api.ts'

export type IamLogin = Extract<Sasl, { mechanism: 'AWS_MSK_IAM' }>

/** Only a real region may follow `kafka.`: anyone can have kafka.s3.amazonaws.com or kafka.s3-us-west-2.amazonaws.com. */
const MSK_HOST = /^[a-z0-9.-]+\.kafka(?:-serverless)?\.([a-z]{2}(?:-[a-z]+){1,2}-\d)\.amazonaws\.com(?:\.cn)?\.?$/i

const regionIn = (host = ''): string | undefined => MSK_HOST.exec(host)?.[1]?.toLowerCase()

export function regionOf({ region }: IamLogin, { bootstrapServers: [first = ''] }: ClusterSettings): string {
  const found = region ?? regionIn(parseAddress(first)?.host)
  if (found) return found
  throw new KafkaFailure('AuthenticationFailed', "The broker's name has no AWS region. Set spec.kafka.sasl.region.")
}

/** Why this host must not be shown a token, if it must not. */
export function mskRefusal(
  host: string,
  { tls, destinations }: Omit<ClusterSettings, 'bootstrapServers'>,
): KafkaFailure | undefined {
  const refusal = (text: string) => new KafkaFailure('AddressRefused', `An MSK IAM token ${text}`)
  if (!tls) return refusal('is sent only over TLS. Turn that on.')
  if (destinations?.mskHosts?.some((own) => (own.startsWith('.') ? host.endsWith(own) : host === own))) return undefined
  if (!regionIn(host))
    return refusal(
      `is not sent to ${host}, which is no MSK broker's name. Correct it, or add it to the chart's mskHosts.`,
    )
  return tls.ca ? refusal('is sent only where a public CA vouches for the broker. Remove the CA.') : undefined
}

export const hostsOf = (bootstrapServers: string[]): string[] =>
  bootstrapServers.flatMap((server) => parseAddress(server)?.host ?? [])
