import { expect, vi } from 'vitest'
import { cli } from '../support/cli.ts'
import type { Command } from './clients/build.ts'
import { type ClientProcess, startClient } from './clients/process.ts'
import { partitionOf, topicOfValue } from './traffic.ts'

export interface PodSpec {
  name: string
  command: Command
  env: Record<string, string>
  sidecar?: { args: string[]; httpPort: number; env?: Record<string, string> }
}

/** A pod as plain processes, started and stopped in the kubelet's order. */
export class Pod {
  spec: PodSpec
  app?: ClientProcess
  sidecar?: ClientProcess

  constructor(spec: PodSpec) {
    this.spec = spec
  }

  async start() {
    await this.startSidecar()
    this.startApp()
  }

  /** Resolves once it listens. */
  async startSidecar() {
    if (!this.spec.sidecar) return
    // Clients back off for longer the longer it is away, so other tests' starting JVMs must not slow its start.
    // Without the right to do this, nice warns and runs it all the same.
    this.sidecar = startClient(
      ['nice', '-n', '-15', process.execPath, cli, ...this.spec.sidecar.args],
      this.spec.sidecar.env ?? {},
    )
    await vi.waitFor(async () => expect(await this.#get('/healthz')).toBe(true), { timeout: 120_000, interval: 50 })
  }

  startApp() {
    this.app = startClient(this.spec.command, this.spec.env)
  }

  /** The app gets its signal once its hook has returned, and `beforeSignal` has resolved. */
  async stop(beforeSignal?: Promise<unknown>) {
    expect(this.app!.running(), `whether ${this.spec.name} still ran`).toBe(true)
    if (this.sidecar) expect(await this.#get('/terminating')).toBe(true)
    // The kubelet goes on if the hook fails, as it does when the sidecar restarts.
    if (this.sidecar) await this.#get('/handed-over?withinMs=10000').catch(() => {})
    await beforeSignal
    // A JVM that leaves SIGTERM to its shutdown hooks exits with 143.
    expect([0, 143], `the exit code of ${this.spec.name}`).toContain(await this.app!.stop())
    if (this.sidecar) expect(await this.sidecar.stop(), "the sidecar's exit code").toBe(0)
  }

  kill() {
    return Promise.all([this.app?.stop('SIGKILL'), this.sidecar?.stop('SIGKILL')])
  }

  values() {
    return this.app?.records().map(({ value }) => value) ?? []
  }

  /** Each `TOPIC/PARTITION` that it has read from, leaving out its first `skip` records. */
  partitionsRead(skip = 0) {
    return [...new Set(this.values().slice(skip).map(partitionOf))].sort()
  }

  topicsRead(skip = 0) {
    return [...new Set(this.values().slice(skip).map(topicOfValue))].sort()
  }

  /** The end of what it printed beside records. */
  log() {
    const tail = (from?: ClientProcess) =>
      from?.lines.filter((line) => !/^record |"processed"/.test(line)).slice(-25) ?? []
    return [`--- ${this.spec.name}`, ...tail(this.app), ...tail(this.sidecar)].join('\n')
  }

  async #get(path: string) {
    return (await fetch(`http://127.0.0.1:${this.spec.sidecar!.httpPort}${path}`)).ok
  }
}
