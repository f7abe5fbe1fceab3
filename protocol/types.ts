import { type Dialect, Field } from './field.ts'
import { ProtocolError, type Reader } from './reader.ts'
import type { Writer } from './writer.ts'

export { optionalStruct, struct } from './struct.ts'

function fixed<T>(zero: T, read: (reader: Reader) => T, write: (writer: Writer, value: T) => void): Field<T> {
  return new Field<T>({ read, write, fallback: () => zero })
}

function integer(size: 1 | 2 | 4): Field<number> {
  return fixed<number>(
    0,
    (reader) => reader.int(size),
    (writer, value) => writer.int(size, value),
  )
}

/** A value that follows its length, where a length of -1 means null. */
function counted<Value, Input extends { length: number }>(
  lengthSize: 2 | 4,
  fallback: () => Value,
  read: (reader: Reader, length: number, dialect: Dialect) => Value,
  write: (writer: Writer, value: Input, dialect: Dialect) => void,
  lengthOf: (value: Input) => number = (value) => value.length,
): Field<Value, Input> {
  return new Field<Value, Input>({
    fallback,
    read(reader, dialect) {
      const length = dialect.flexible ? reader.varint() - 1 : reader.int(lengthSize)
      // Every element takes a byte at least, so a false length is refused before anything is allocated for it.
      if (length > reader.remaining) throw new ProtocolError(`a length of ${length} runs past the end of the message`)
      return length < 0 ? null : read(reader, length, dialect)
    },
    write(writer, value, dialect) {
      const length = value === null ? -1 : lengthOf(value)
      if (dialect.flexible) writer.varint(length + 1)
      else writer.int(lengthSize, length)
      if (value !== null) write(writer, value, dialect)
    },
  })
}

export const int8 = integer(1)
export const int16 = integer(2)
export const uint16 = fixed<number>(
  0,
  (reader) => reader.int(2) & 0xffff,
  (writer, value) => writer.int(2, value > 0x7fff ? value - 0x10000 : value),
)
export const int32 = integer(4)
export const int64 = fixed<bigint>(
  0n,
  (reader) => reader.int64(),
  (writer, value) => writer.int64(value),
)
export const boolean = fixed<boolean>(
  false,
  (reader) => reader.int(1) !== 0,
  (writer, value) => writer.int(1, value ? 1 : 0),
)

const zeroUuid = 'AAAAAAAAAAAAAAAAAAAAAA'

/** As Kafka prints it: 16 bytes in base64url. */
export const uuid = fixed<string>(
  zeroUuid,
  (reader) => reader.bytes(16).toString('base64url'),
  (writer, value) => {
    const decoded = Buffer.from(value, 'base64url')
    if (decoded.length !== 16) throw new ProtocolError(`${value} is not 16 bytes in base64url`)
    writer.bytes(decoded)
  },
)

export const string = counted<string, string>(
  2,
  () => '',
  (reader, length) => reader.text(length),
  (writer, value) => writer.bytes(Buffer.from(value)),
  (value) => Buffer.byteLength(value),
)

/** Decodes to a view of the message. Record batches are bytes too: nothing here looks inside them. */
export const bytes = counted<Buffer, Uint8Array>(
  4,
  () => Buffer.alloc(0),
  (reader, length) => reader.bytes(length),
  (writer, value) => writer.bytes(value),
)

export function array<Value, Input>(element: Field<Value, Input>): Field<Value[], readonly Input[]> {
  return counted<Value[], readonly Input[]>(
    4,
    () => [],
    (reader, length, dialect) => {
      reader.expectEntries(length)
      const values: Value[] = []
      while (values.length < length) values.push(element.read(reader, dialect))
      return values
    },
    (writer, values, dialect) => {
      for (const value of values) element.write(writer, value, dialect)
    },
  )
}
