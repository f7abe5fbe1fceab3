/** Numbers from 0 up to 1. */
export type Random = () => number

/** A Weyl sequence through MurmurHash3's finaliser. Math.random takes no seed. */
export function seeded(seed: number): Random {
  let state = Math.imul(seed, 0x2c1b3c6d)
  return () => {
    state = (state + 0x9e3779b9) | 0
    let bits = Math.imul(state ^ (state >>> 16), 0x85ebca6b)
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35)
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32
  }
}

/** In the shape of a UUID, whose last part alone is unique. */
export function uniqueId(random: Random): string {
  const hex = (): string => (Math.floor(random() * 2 ** 24) + 2 ** 24).toString(16).slice(1)
  const first = hex()
  return `${first}00-0000-0000-0000-${first}${hex()}`
}
