import { defineProject } from 'vitest/config'
import { shared } from '../e2e/vitest.config.ts'

export default defineProject({ test: { name: 'upgrade', include: ['**/*.test.ts'], ...shared } })
