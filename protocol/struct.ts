import { type AnyField, type Dialect, Field, type InputOf, type ValueOf } from './field.ts'
import type { Reader } from './reader.ts'
import { Writer } from './writer.ts'

/** Fields in the order of the wire. */
export type Table = Record<string, AnyField>

export interface Tag {
  tag: number
  data: Buffer
}

/** Tags that the table does not know are kept, so that decoding and encoding again loses nothing. */
type Tagged = { unknownTags?: Tag[] }
export type Decoded<T extends Table> = { [K in keyof T]: ValueOf<T[K]> } & Tagged
export type Encodable<T extends Table> = { [K in keyof T]?: InputOf<T[K]> } & Tagged

type Row = [name: string, field: AnyField]
type Values = Record<string, unknown> & Tagged

export function struct<T extends Table>(table: T): Field<Decoded<T>, Encodable<T>> {
  const rows = Object.entries(table)
  const tagged = rows.filter(([, field]) => field.traits.tag !== undefined)
  const positional = rows.filter((row) => !tagged.includes(row))
  const fallback = () => Object.fromEntries(rows.map(([name, field]) => [name, field.codec.fallback()])) as Decoded<T>

  return new Field<Decoded<T>, Encodable<T>>({
    fallback,
    read(reader, dialect) {
      const values: Values = {}
      for (const [name, field] of positional) {
        values[name] = field.isIn(dialect) ? field.read(reader, dialect) : field.codec.fallback()
      }
      for (const [name, field] of tagged) values[name] = field.codec.fallback()
      if (dialect.flexible) applyTags(reader, tagged, values, dialect)
      return values as Decoded<T>
    },
    write(writer, values: Values, dialect) {
      for (const row of positional) if (row[1].isIn(dialect)) row[1].write(writer, valueAt(row, values), dialect)
      if (dialect.flexible) writeTags(writer, [...tagsOf(tagged, values, dialect), ...(values.unknownTags ?? [])])
    },
  })
}

/** A struct that may be null, which the wire marks with a leading byte. */
export function optionalStruct<T extends Table>(table: T): Field<Decoded<T> | null, Encodable<T> | null> {
  const present = struct(table)
  return new Field<Decoded<T> | null, Encodable<T> | null>({
    fallback: () => null,
    read: (reader, dialect) => (reader.int(1) < 0 ? null : present.read(reader, dialect)),
    write(writer, value, dialect) {
      writer.int(1, value === null ? -1 : 1)
      if (value !== null) present.write(writer, value, dialect)
    },
  }).nullable()
}

export function readTags(reader: Reader): Tag[] {
  const tags: Tag[] = []
  const count = reader.varint()
  reader.expectEntries(count)
  while (tags.length < count) tags.push({ tag: reader.varint(), data: reader.bytes(reader.varint()) })
  return tags
}

export function writeTags(writer: Writer, tags: readonly Tag[]): void {
  writer.varint(tags.length)
  for (const { tag, data } of tags.toSorted((a, b) => a.tag - b.tag)) {
    writer.varint(tag)
    writer.varint(data.length)
    writer.bytes(data)
  }
}

function valueAt([name, field]: Row, values: Values): unknown {
  return values[name] === undefined ? field.codec.fallback() : values[name]
}

function applyTags(reader: Reader, rows: Row[], values: Values, dialect: Dialect): void {
  for (const found of readTags(reader)) {
    const row = rows.find(([, field]) => field.traits.tag === found.tag && field.isIn(dialect))
    if (row) values[row[0]] = row[1].read(reader.within(found.data), dialect)
    else {
      values.unknownTags ??= []
      values.unknownTags.push(found)
    }
  }
}

/** Kafka leaves out a tagged field that has its default. */
function tagsOf(rows: Row[], values: Values, dialect: Dialect): Tag[] {
  return rows.flatMap(([name, field]) => {
    if (values[name] === undefined || !field.isIn(dialect)) return []
    const data = encode(field, values[name], dialect)
    return data.equals(encode(field, field.codec.fallback(), dialect)) ? [] : { tag: field.traits.tag as number, data }
  })
}

export function encode<Input>(field: Field<unknown, Input>, value: Input, dialect: Dialect): Buffer {
  const writer = new Writer()
  field.write(writer, value, dialect)
  return writer.finish()
}
