import { hash } from 'node:crypto'

export const digest = (value: unknown): string => hash('sha256', JSON.stringify(value)).slice(0, 8)
