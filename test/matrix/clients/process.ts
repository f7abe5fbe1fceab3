import { createInterface } from 'node:readline'
import { execa } from 'execa'
import type { Command } from './build.ts'

/** Runs a verb that ends by itself (`produce`, `describe`) and returns the lines that it printed. */
export async function runClient([program, ...args]: Command, env: Record<string, string>) {
  return (await execa(program!, args, { env, lines: true, timeout: 120_000 })).stdout
}

/** Starts a program that runs until it is stopped. */
export function startClient([program, ...args]: Command, env: Record<string, string>) {
  const child = execa(program!, args, { env, reject: false, buffer: false, forceKillAfterDelay: 60_000 })
  /** Standard output and standard error, as they came. */
  const lines: string[] = []
  /** When each came. */
  const times: number[] = []
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input }).on('line', (line) => {
      lines.push(line)
      times.push(Date.now())
    })
  }

  return {
    lines,
    times,
    exited: child.then(({ exitCode }) => exitCode),
    running: () => child.exitCode === null && child.signalCode === null,
    signal: (signal: NodeJS.Signals) => child.kill(signal),
    records: () => recordsIn(lines),
    /** Resolves to the exit code, or to undefined if the signal ended it. */
    async stop(signal: NodeJS.Signals = 'SIGTERM') {
      child.kill(signal)
      return (await child).exitCode
    },
  }
}

export type ClientProcess = ReturnType<typeof startClient>

function recordsIn(lines: string[]) {
  return lines
    .filter((line) => line.startsWith('record '))
    .map((line) => line.split(' '))
    .map(([, partition, offset, value]) => ({ partition: Number(partition), offset: Number(offset), value: value! }))
}
