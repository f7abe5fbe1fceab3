import fc from 'fast-check'
import { afterAll, beforeAll, expect, test } from 'vitest'
import type { Api } from '../../../protocol/api.ts'
import * as apis from '../../../protocol/apis/index.ts'
import { assignment, subscription } from '../../../protocol/consumer-protocol.ts'
import { ErrorCode } from '../../../protocol/error-codes.ts'
import { encodeRequest, encodeResponse } from '../../../protocol/messages.ts'
import { addressRewrite } from '../../../sidecar/brokers/addresses.ts'
import { knownVersions } from '../../../sidecar/brokers/known-versions.ts'
import { fieldsIn, inRange, messages, startOracle } from './oracle.ts'

let oracle: Awaited<ReturnType<typeof startOracle>>
beforeAll(async () => {
  oracle = await startOracle()
})
afterAll(() => oracle.stop())

const upTo = (min: number, max: number) => Array.from({ length: max - min + 1 }, (_, index) => min + index)
const tables: Api[] = Object.values(apis)

async function samplesOf(name: string, version: number) {
  const schema = await oracle.schema(name)
  expect(inRange(schema.validVersions, version), `${name} has a version ${version}`).toBe(true)
  const fields = fieldsIn(schema, version)
  return [true, false].flatMap((full) => fc.sample(messages(fields, version, full), { seed: version, numRuns: 4 }))
}

test.each(tables)("$name reads and writes the bytes of Kafka's classes, in every version", async (api) => {
  expect(await oracle.ask({ ask: 'apiName', key: api.key })).toBe(api.name)
  for (const version of upTo(api.minVersion, api.maxVersion)) {
    for (const [name, body] of [
      [`${api.name}Request`, api.request],
      [`${api.name}Response`, api.response],
    ] as const) {
      const label = `${name} v${version}`
      expect(body.encode(version, {}).toString('hex'), `${label} defaults`).toBe(await oracle.write(name, version))
      for (const value of await samplesOf(name, version)) {
        const hex = await oracle.write(name, version, value)
        expect(body.decode(version, Buffer.from(hex, 'hex')), label).toMatchObject(value)
        expect(body.encode(version, value).toString('hex'), label).toBe(hex)
      }
    }
  }
})

test.each(tables)('$name has the headers that Kafka gives it, in every version', async (api) => {
  for (const version of upTo(api.minVersion, api.maxVersion)) {
    const [ofRequest, ofResponse] = await oracle.ask({ ask: 'headerVersions', key: api.key, version })
    const header = { correlationId: 7, clientId: 'é' }
    const request = { ...header, requestApiKey: api.key, requestApiVersion: version }
    expect(encodeRequest(api, { ...header, apiVersion: version }, {}).toString('hex', 4)).toBe(
      (await oracle.write('RequestHeader', ofRequest, request)) + (await oracle.write(`${api.name}Request`, version)),
    )
    expect(encodeResponse(api, version, header, {}).toString('hex', 4)).toBe(
      (await oracle.write('ResponseHeader', ofResponse, header)) + (await oracle.write(`${api.name}Response`, version)),
    )
  }
})

test.each([
  ['ConsumerProtocolSubscription', subscription],
  ['ConsumerProtocolAssignment', assignment],
])("%s reads and writes the bytes of Kafka's classes, in every version", async (name, codec) => {
  for (const version of upTo(0, 3)) {
    for (const value of await samplesOf(name, version)) {
      const hex = `000${version}${await oracle.write(name, version, value)}`
      expect(codec.decode(Buffer.from(hex, 'hex'))).toMatchObject({ ...value, version })
      expect(codec.encode(version, value).toString('hex')).toBe(hex)
    }
  }
})

test("error codes are Kafka's", async () => {
  for (const [name, code] of Object.entries(ErrorCode)) {
    expect(await oracle.ask({ ask: 'errorCode', name }), name).toBe(code)
  }
})

const hasPort = (fields: any[] = []): boolean => fields.some((field) => field.name === 'Port' || hasPort(field.fields))

/** Gives every address in a message a value, and returns those that were there. */
function replaceAddresses(value: any, address: object): string[] {
  if (value === null || typeof value !== 'object' || Buffer.isBuffer(value)) return []
  const inner = Object.values(value).flatMap((each) => replaceAddresses(each, address))
  if (!('port' in value)) return inner
  const found = `${value.host}:${value.port}`
  Object.assign(value, address)
  return [found, ...inner]
}

test("every response that the sidecar offers, and that has a port by Kafka's schemas, is rewritten", async () => {
  const local = { host: '127.0.0.1', port: 7 }
  const rewritten = new Set<string>()
  for (const [key, maxVersion] of knownVersions) {
    const name = `${await oracle.ask({ ask: 'apiName', key })}Response`
    const schema = await oracle.schema(name)
    expect(inRange(schema.validVersions, maxVersion), name).toBe(true)
    // The endpoints in these are those of Streams applications.
    if (name.startsWith('StreamsGroup')) continue
    for (const version of upTo(Number.parseInt(schema.validVersions, 10), maxVersion).filter((each) =>
      hasPort(fieldsIn(schema, each)),
    )) {
      const [value] = await samplesOf(name, version)
      const [, headerVersion] = await oracle.ask({ ask: 'headerVersions', key, version })
      const payload = async () =>
        (await oracle.write('ResponseHeader', headerVersion)) + (await oracle.write(name, version, value))
      replaceAddresses(value, { host: 'broker.example', port: 9092 })
      const rewrite = addressRewrite(key, version, async () => local)
      const frame = await rewrite?.(Buffer.from(await payload(), 'hex'))
      expect(replaceAddresses(value, local)).toContain('broker.example:9092')
      expect(frame?.toString('hex', 4), `${name} v${version}`).toBe(await payload())
      rewritten.add(name)
    }
  }
  expect(rewritten.size).toBe(7)
})
