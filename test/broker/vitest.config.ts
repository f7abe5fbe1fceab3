import { defineProject } from 'vitest/config'
import { isKafkaSince } from '../lab/kafka/jars.ts'

/** KIP-848, and what compares our coordinator and codec with the newest release. */
const NOT_FOR_OLDER_RELEASES = ['**/consumer*', 'protocol/*', 'coordinator/{clients,conformance,demo}*']

export default defineProject({
  test: {
    name: 'broker',
    include: ['**/*.test.ts'],
    exclude: isKafkaSince('4.0') ? [] : NOT_FOR_OLDER_RELEASES,
    globalSetup: 'setup.ts',
    testTimeout: 240_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 90_000, interval: 100 } },
  },
})
