import { createInterface } from 'node:readline/promises'
import { printable } from './output/terminal.ts'

/** Throws at once if it could not ask later. Returns how to ask, which throws unless the answer is yes. */
export function confirmation(yes: boolean | undefined, effect: string): (question: string) => Promise<void> {
  if (!yes && !process.stdin.isTTY)
    throw new Error(`${effect}, and there is no terminal to ask on. Pass --yes to go ahead.`)
  return async (question) => {
    if (yes) return
    const terminal = createInterface({ input: process.stdin, output: process.stderr })
    const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')))
    const answer = await Promise.race([closed, terminal.question(`${printable(question)} [y/N] `).catch(() => '')])
    terminal.close()
    if (!/^y(es)?$/i.test(answer.trim())) throw new Error('cancelled. Nothing was changed.')
  }
}
