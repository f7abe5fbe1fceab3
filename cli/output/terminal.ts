import { styleText } from 'node:util'

export type Style = 'bold' | 'dim' | 'green' | 'yellow' | 'red'
export type Paint = (style: Style, text: string) => string
export type Cell = string | [Style, string]

const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`

/** Group ids, topics and broker messages come from others. They may not move the cursor, break a line or reorder it. */
export const printable = (text: string): string => text.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, escaped)

export const printableLines = (text: string): string => text.split('\n').map(printable).join('\n')

export const plain: Paint = (_, text) => text

/** Colour only on a terminal that wants it; `hasColors` honours NO_COLOR and TERM=dumb. */
export const paintFor = (stream: NodeJS.WriteStream): Paint => (stream.isTTY && stream.hasColors() ? styleText : plain)

/** Aligns columns as kubectl does. Every cell is made printable. */
export function table(rows: Cell[][], paint: Paint): string[] {
  const texts = rows.map((row) => row.map((cell) => printable(typeof cell === 'string' ? cell : cell[1])))
  const widths = texts[0]?.map((_, column) => Math.max(...texts.map((row) => row[column]?.length ?? 0))) ?? []
  return rows.map((row, line) =>
    row
      .map((cell, column) => {
        const text = texts[line]?.[column] ?? ''
        const padding = ' '.repeat((widths[column] ?? 0) - text.length + 3)
        return (typeof cell === 'string' ? text : paint(cell[0], text)) + padding
      })
      .join('')
      .trimEnd(),
  )
}

export function ago(time: string, now: number): string {
  const seconds = Math.max(0, Math.floor((now - Date.parse(time)) / 1000))
  if (seconds < 120) return `${seconds}s ago`
  if (seconds < 7200) return `${Math.floor(seconds / 60)}m ago`
  return seconds < 172_800 ? `${Math.floor(seconds / 3600)}h ago` : `${Math.floor(seconds / 86_400)}d ago`
}
