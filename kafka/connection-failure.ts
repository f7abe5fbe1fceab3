// Messages are built from error codes alone: a library's or a server's own text might hold a credential.
import { type ClusterSettings, KafkaFailure } from './cluster-api.ts'
import { RetriableFailure } from './refusal.ts'

/** `greeted`: the broker has answered ApiVersions, which needs no login, and nothing else yet. */
export type Stage = 'connecting' | 'connected' | 'greeted' | 'working'

export interface Attempt {
  broker: string
  stage: Stage
  settings: ClusterSettings
}

/** A failure that we notice ourselves. Like Node's own, it has a code: ours, or the name of Kafka's error. */
export class ConnectionError extends Error {
  readonly code: string

  constructor(code: string) {
    super(code)
    this.code = code
  }
}

export function isCertificateError(code = ''): boolean {
  return !code.startsWith('ERR_SSL') && /CERT|UNABLE_TO_VERIFY|INVALID_(CA|PURPOSE)/.test(code)
}

export function explain(error: unknown, attempt: Attempt): KafkaFailure {
  if (error instanceof KafkaFailure) return error
  const { name, code = name } = error as NodeJS.ErrnoException
  return tlsFailure(code, attempt) ?? loginFailure(code, attempt) ?? networkFailure(code, attempt)
}

/** What to say of a server whose answer begins with this byte and is no Kafka frame. */
export function notKafka(broker: string, firstByte?: number): KafkaFailure {
  const TLS_ALERT = 0x15
  return firstByte === TLS_ALERT
    ? new KafkaFailure('TlsFailed', `The broker at ${broker} expects TLS. Set spec.kafka.tls.`)
    : new KafkaFailure(
        'BrokerUnreachable',
        `The answer from ${broker} is not Kafka's protocol. Check the address and port.`,
      )
}

function tlsFailure(code: string, { broker, stage, settings: { tls } }: Attempt): KafkaFailure | undefined {
  if (!tls) return undefined
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') {
    const fix = 'Connect by a name that it lists, or add this name to it.'
    return new KafkaFailure('CertificateUntrusted', `The certificate of ${broker} is for another host name. ${fix}`)
  }
  if (isCertificateError(code)) {
    const fix = /EXPIRED|NOT_YET/.test(code)
      ? 'Renew it, or check the clocks.'
      : "Name a Secret with the CA that signed the brokers' certificates in spec.kafka.tls.caSecretName."
    return new KafkaFailure('CertificateUntrusted', `The certificate of ${broker} is not trusted (${code}). ${fix}`)
  }
  if (code.startsWith('ERR_OSSL')) {
    const fix = 'Give a PEM certificate and its own unencrypted key.'
    return new KafkaFailure('TlsFailed', `The client certificate or its key cannot be used (${code}). ${fix}`)
  }
  // Kafka 2.4's refusal arrives garbled, as the last of these.
  if (/ALERT_(BAD_CERTIFICATE|CERTIFICATE|UNKNOWN_CA)|SSL_UNEXPECTED_MESSAGE/.test(code)) {
    const cause = tls.cert ? 'refused the client certificate' : 'demands a client certificate'
    const fix = 'Put one that it trusts in the Secret named by spec.kafka.secretName.'
    return new KafkaFailure('TlsFailed', `The broker at ${broker} ${cause} (${code}). ${fix}`)
  }
  if (code.startsWith('ERR_SSL') || (code === 'ECONNRESET' && stage === 'connecting')) {
    const fix = 'Check that the broker is up and that this port speaks TLS.'
    return new RetriableFailure('TlsFailed', `The TLS handshake with ${broker} failed (${code}). ${fix}`)
  }
  return undefined
}

function loginFailure(code: string, { broker, settings: { sasl } }: Attempt): KafkaFailure | undefined {
  const failed = (text: string) => new KafkaFailure('AuthenticationFailed', `The broker at ${broker} ${text}`)
  switch (code) {
    case 'UNSUPPORTED_SASL_MECHANISM':
      return failed(`does not offer SASL ${sasl?.mechanism}. Choose a mechanism that this listener has enabled.`)
    case 'ILLEGAL_SASL_STATE':
      return failed("does not use SASL on this port. Use its SASL listener's port, or drop the SASL settings.")
    case 'SCRAM_SERVER_INVALID':
      return failed('did not prove that it knows the password, or its SCRAM challenge is unsafe. Check the address.')
    case 'SASL_AUTHENTICATION_FAILED':
      if (sasl?.mechanism === 'AWS_MSK_IAM')
        return failed('refused the IAM token. Check the region, and allow the role kafka-cluster:Connect.')
      return sasl?.mechanism === 'OAUTHBEARER'
        ? failed(
            'refused the OAuth token. Check the scope, the extensions, and the issuer and audience that it expects.',
          )
        : failed(`refused the SASL ${sasl?.mechanism} login. Check the user name, and the password in the Secret.`)
    default:
      return undefined
  }
}

function networkFailure(code: string, { broker, stage, settings }: Attempt): KafkaFailure {
  const silent = code === 'TIMED_OUT'
  if (stage === 'greeted' && !silent && !settings.sasl) {
    const text = 'hangs up after the greeting, as a listener does that demands a login. Set spec.kafka.sasl.'
    return new RetriableFailure('AuthenticationFailed', `The broker at ${broker} ${text}`)
  }
  const cause = silent ? 'no answer in time' : code.replace(/^CLOSED$/, 'it closed the connection')
  const fix = "Check the address, the broker's advertised listeners and any network policy."
  return new RetriableFailure('BrokerUnreachable', `The broker at ${broker} cannot be reached (${cause}). ${fix}`)
}
