import { createReadStream } from 'node:fs'
import { readdir, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { Refusal } from './fault.ts'

export interface Source {
  file: string
  text: string
}

const mostMebibytes = 8
const mostFiles = 5000

async function* filesIn(folder: string): AsyncGenerator<string> {
  const entries = await readdir(folder, { withFileTypes: true })
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    if (entry.name.startsWith('.') || entry.name === 'node_modules') continue
    if (entry.isDirectory()) yield* filesIn(join(folder, entry.name))
    else if (/\.(ya?ml|json)$/i.test(entry.name)) yield join(folder, entry.name)
  }
}

/** Windows PowerShell writes UTF-16 when output is redirected, and kubectl reads it. */
const encodings: Record<string, string> = { fffe: 'utf-16le', feff: 'utf-16be' }
const decode = (bytes: Buffer): string => new TextDecoder(encodings[bytes.toString('hex', 0, 2)]).decode(bytes)

/** Reads files, folders and, for "-", standard input. It stops as soon as they are too much. */
export async function readSources(paths: string[]): Promise<Source[]> {
  const sources: Source[] = []
  let room = mostMebibytes * 2 ** 20
  const read = async (file: string, stream: AsyncIterable<Buffer>): Promise<void> => {
    const chunks: Buffer[] = []
    for await (const chunk of stream) {
      room -= chunk.length
      if (room < 0)
        throw new Refusal({
          file,
          message: `the input is larger than ${mostMebibytes} MiB. Pass only the consumer's manifests.`,
        })
      chunks.push(chunk)
    }
    if (sources.push({ file, text: decode(Buffer.concat(chunks)) }) > mostFiles)
      throw new Refusal({ file, message: `the input has more than ${mostFiles} files. Name a narrower folder.` })
  }
  const readPath = async (path: string): Promise<void> => {
    if (path === '-') return read('<stdin>', process.stdin)
    const files = (await stat(path)).isDirectory() ? filesIn(path) : [path]
    for await (const file of files) await read(file, createReadStream(file))
  }
  for (const path of new Set(paths))
    await readPath(path).catch((error: NodeJS.ErrnoException) => {
      if (!error.code) throw error
      const cause = error.code === 'ENOENT' ? 'there is no such file or folder' : `it cannot be read (${error.code})`
      throw new Refusal({
        file: error.path ?? path,
        message: `${cause}. Give -f a file, a folder, or - for standard input.`,
      })
    })
  return sources
}

export const nameOfInput = (paths: string[]): string =>
  paths.map((path) => (path === '-' ? '<stdin>' : path)).join(', ')
