import { defineProject } from 'vitest/config'
import { WHOLE_MATRIX } from './rows.ts'

export default defineProject({
  test: {
    name: 'matrix',
    include: ['**/*.test.ts'],
    globalSetup: 'setup.ts',
    // In the quick run most files have one or two tests, which mostly wait.
    maxWorkers: WHOLE_MATRIX ? 1 : 2,
    // Most of these only wait: busy.ts limits how many work.
    maxConcurrency: 8,
    testTimeout: 900_000,
    hookTimeout: 300_000,
  },
})
