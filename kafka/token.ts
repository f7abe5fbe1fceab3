import { RetriableFailure } from './refusal.ts'

export interface Token {
  value: string
  lifetimeMs: number
}

/** Bearer tokens, each reused for most of its life. */
export class Tokens {
  readonly #obtain: () => Promise<Token>
  readonly #refusalMs: number
  #token: Promise<string> | undefined
  #renewAt = 0

  /** A refusal stands for `refusalMs`. */
  constructor(obtain: () => Promise<Token>, refusalMs = 0) {
    this.#obtain = obtain
    this.#refusalMs = refusalMs
  }

  get(): Promise<string> {
    if (this.#token && performance.now() < this.#renewAt) return this.#token
    this.#renewAt = Infinity
    this.#token = this.#obtain().then(
      ({ value, lifetimeMs }) => {
        this.#renewAt = performance.now() + 0.8 * lifetimeMs
        return value
      },
      (error) => {
        this.#renewAt = error instanceof RetriableFailure ? 0 : performance.now() + this.#refusalMs
        throw error
      },
    )
    return this.#token
  }

  forget(): void {
    this.#token = undefined
  }
}
