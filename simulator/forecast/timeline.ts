import type { Reader } from '../group/ledger.ts'

const buckets = 128

/** When each partition went unread. Its size is fixed: as time goes on, its buckets grow longer. */
export class Timeline implements Reader {
  bucketMs = 250
  /** Until the last gap or move. */
  lengthMs = 0
  moves = 0
  longestGapMs = 0
  readonly unconsumedMs: number[]
  readonly #startedAt: number
  readonly #cells: Float32Array

  constructor(partitions: number, startedAt: number) {
    this.#startedAt = startedAt
    this.unconsumedMs = new Array(partitions).fill(0)
    this.#cells = new Float32Array(partitions * buckets)
  }

  move(): void {
    this.moves++
  }

  gap(partition: number, from: number, to: number): void {
    const [start, end] = [from - this.#startedAt, to - this.#startedAt]
    this.lengthMs = Math.max(this.lengthMs, end)
    this.longestGapMs = Math.max(this.longestGapMs, to - from)
    this.unconsumedMs[partition] = (this.unconsumedMs[partition] ?? 0) + to - from
    while (end > this.bucketMs * buckets) this.#coarsen()
    const { bucketMs } = this
    for (let bucket = Math.floor(start / bucketMs); bucket * bucketMs < end; bucket++) {
      const cell = partition * buckets + bucket
      const overlapMs = Math.min(end, (bucket + 1) * bucketMs) - Math.max(start, bucket * bucketMs)
      this.#cells[cell] = (this.#cells[cell] ?? 0) + overlapMs
    }
  }

  /** One mark for each slice, which is a whole number of buckets: "#" mostly unread, "+" partly, "." not at all. */
  draw(partition: number, sliceMs: number, slices: number): string {
    const width = sliceMs / this.bucketMs
    let marks = ''
    for (let slice = 0; slice < slices; slice++) {
      let unreadMs = 0
      for (let bucket = slice * width; bucket < Math.min(buckets, (slice + 1) * width); bucket++)
        unreadMs += this.#cells[partition * buckets + bucket] ?? 0
      marks += unreadMs === 0 ? '.' : unreadMs < sliceMs / 2 ? '+' : '#'
    }
    return marks
  }

  #coarsen(): void {
    const cells = this.#cells
    for (let row = 0; row < cells.length; row += buckets) {
      for (let bucket = 0; bucket < buckets / 2; bucket++)
        cells[row + bucket] = (cells[row + 2 * bucket] ?? 0) + (cells[row + 2 * bucket + 1] ?? 0)
      cells.fill(0, row + buckets / 2, row + buckets)
    }
    this.bucketMs *= 2
  }
}
