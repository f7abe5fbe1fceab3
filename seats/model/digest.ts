import { hash } from 'node:crypto'
import { memoized } from './memoized.ts'

const sha256 = (text: string): string => hash('sha256', text).slice(0, 8)
const ofShortText = memoized(sha256)

export function digest(value: unknown): string {
  const text = JSON.stringify(value)
  return text.length <= 200 ? ofShortText(text) : sha256(text)
}
