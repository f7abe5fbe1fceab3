import { spawn } from 'node:child_process'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import fc from 'fast-check'
import { JVM_FLAGS, kafkaClasspath } from '../../lab/kafka/index.ts'

/** Kafka's own classes, in a JVM that answers one question at a time. */
export async function startOracle() {
  const source = fileURLToPath(new URL('Oracle.java', import.meta.url))
  const java = spawn('java', [...JVM_FLAGS, '-cp', await kafkaClasspath(), source], {
    stdio: ['pipe', 'pipe', 'inherit'],
  })
  const lines = createInterface(java.stdout)[Symbol.asyncIterator]()
  async function ask(question: object) {
    java.stdin.write(`${toJson(question)}\n`)
    const { done, value } = await lines.next()
    if (done) throw new Error(`The oracle died of ${toJson(question)}`)
    return JSON.parse(value)
  }
  return {
    ask,
    schema: (name: string) => ask({ ask: 'schema', name }),
    write: (name: string, version: number, value?: object): Promise<string> =>
      ask({ ask: 'write', name, version, value }),
    stop: () => java.stdin.end(),
  }
}

function toJson(value: any): string {
  if (typeof value === 'bigint') return String(value)
  if (Buffer.isBuffer(value)) return `"${value.toString('base64')}"`
  if (Array.isArray(value)) return `[${value.map(toJson)}]`
  if (value === null || typeof value !== 'object') return JSON.stringify(value)
  const entries = Object.entries(value).filter(([, each]) => each !== undefined)
  return `{${entries.map(([key, each]) => `"${key}":${toJson(each)}`)}}`
}

/** Kafka writes ranges as `3`, `3-5`, `3+` or `none`. */
export function inRange(range = 'none', version: number) {
  const [, from, plus, to] = /^(\d+)(?:(\+)|-(\d+))?$/.exec(range) ?? []
  return version >= Number(from) && (plus !== undefined || version <= Number(to ?? from))
}

/** The fields that a version has, at every depth. */
export function fieldsIn(schema: any, version: number, fields = schema.fields): any[] {
  return fields
    .filter((field: any) => inRange(field.versions, version))
    .map((field: any) => {
      const type = field.type.replace('[]', '')
      const inner = field.fields ?? schema.commonStructs?.find(({ name }: any) => name === type)?.fields
      return { ...field, fields: inner && fieldsIn(schema, version, inner) }
    })
}

const signed = (bits: number) => fc.integer({ min: -(2 ** (bits - 1)), max: 2 ** (bits - 1) - 1 })
// Some are longer than 127 bytes, where a compact length takes a second byte.
const bytes = fc.uint8Array({ maxLength: 200, size: 'max' }).map((each) => Buffer.from(each))
const primitives: Record<string, fc.Arbitrary<unknown>> = {
  bool: fc.boolean(),
  int8: signed(8),
  int16: signed(16),
  uint16: fc.nat(0xffff),
  int32: signed(32),
  int64: fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }),
  string: fc.string({ unit: fc.constantFrom('a', 'Z', '.', 'é', '席', '🪑'), maxLength: 80, size: 'max' }),
  uuid: fc.uint8Array({ minLength: 16, maxLength: 16 }).map((each) => Buffer.from(each).toString('base64url')),
  bytes,
  records: bytes,
}

/** Values for Kafka's schema, which owe nothing to our tables. A `full` one has no null and no empty array. */
export function messages(fields: any[], version: number, full: boolean): fc.Arbitrary<any> {
  const entries = fields.map((field) => {
    const one = field.fields ? messages(field.fields, version, full) : primitives[field.type.replace('[]', '')]!
    const value = field.type.startsWith('[]') ? fc.array(one, { minLength: Number(full), maxLength: 2 }) : one
    const nullable = !full && inRange(field.nullableVersions, version)
    return [field.name[0].toLowerCase() + field.name.slice(1), nullable ? fc.option(value, { freq: 2 }) : value]
  })
  return fc.record(Object.fromEntries(entries), { noNullPrototype: true })
}
