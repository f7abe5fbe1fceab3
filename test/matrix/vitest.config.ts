import { defineProject } from 'vitest/config'

export default defineProject({
  test: {
    name: 'matrix',
    include: ['**/*.test.ts'],
    globalSetup: 'setup.ts',
    fileParallelism: false,
    // Most of these only wait: busy.ts limits how many work.
    maxConcurrency: 8,
    testTimeout: 900_000,
    hookTimeout: 300_000,
  },
})
