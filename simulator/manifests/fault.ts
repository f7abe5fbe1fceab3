/** Something wrong with the input, with its place and its fix. */
export interface Fault {
  file: string
  line?: number
  /** Such as ConsumerGroup/payments. */
  object?: string
  field?: string
  message: string
}

export class Refusal extends Error {
  readonly faults: Fault[]

  constructor(...faults: Fault[]) {
    super(faults.map(describe).join('\n'))
    this.faults = faults
  }
}

export function describe({ file, line, object, field, message }: Fault): string {
  return [line === undefined ? file : `${file}:${line}`, object, field, message].filter(Boolean).join(': ')
}
