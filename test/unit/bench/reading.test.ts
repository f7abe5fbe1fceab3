import { expect, test } from 'vitest'
import { readingOf } from '../../support/reading.ts'

const read = (partition, offset, at, reader = 'a') => ({ record: `${partition}@${offset}`, partition, at, reader })

test('a silence counts from the record that was due, and a repeated record does not end it', () => {
  const paused = [read(0, 0, 1000), read(0, 0, 2500, 'b'), read(0, 1, 3000, 'b'), read(0, 2, 3001, 'b')]
  const steady = [read(1, 0, 0), read(1, 1, 900), read(1, 2, 1100), read(1, 3, 1200)]
  expect(readingOf([...paused, ...steady], 1000)).toMatchObject({
    unconsumedMs: 1900,
    longestGapMs: 2000,
    duplicates: 1,
  })
})
