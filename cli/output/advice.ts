import type { Advice } from '../../adoption/advice.ts'
import { type Paint, printable, table } from './terminal.ts'

const sentence = (text: string): string => printable(text.replace(/^the /, 'The '))

export function render({ found, steps, doubts, questions }: Advice, paint: Paint): string {
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [[title, ...lines.map((line) => `  ${line}`)].join('\n')] : []
  const list = (items: string[]): string[] => items.map((item) => `- ${sentence(item)}`)
  return [
    ...section(paint('bold', 'Found'), table(found, paint)),
    ...section(paint('yellow', 'Not sure'), list(doubts)),
    ...(questions.length > 0
      ? section(paint('red', 'Needed, before a ConsumerGroup can be written'), list(questions))
      : section(paint('bold', 'Next'), list(steps))),
  ].join('\n\n')
}
