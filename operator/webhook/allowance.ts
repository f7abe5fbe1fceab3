/** A limited amount that callers share. No one address can take it all. */
export class Allowance {
  readonly #limits: { each: number; all: number }
  readonly #taken = new Map<string, number>()
  #total = 0

  constructor(limits: { each: number; all: number }) {
    this.#limits = limits
  }

  /** Returns how to give the amount back, if it was there to take. */
  take(address: string, amount: number): (() => void) | undefined {
    const own = this.#taken.get(address) ?? 0
    if (own + amount > this.#limits.each || this.#total + amount > this.#limits.all) return undefined
    this.#add(address, amount)
    return () => this.#add(address, -amount)
  }

  #add(address: string, amount: number): void {
    const own = (this.#taken.get(address) ?? 0) + amount
    this.#total += amount
    if (own > 0) this.#taken.set(address, own)
    else this.#taken.delete(address)
  }
}
