import http, { type IncomingMessage } from 'node:http'
import https, { Agent, type RequestOptions } from 'node:https'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import type { KubeConfig } from '@kubernetes/client-node'
import { loadKubeconfig } from './kubeconfig.ts'

export class ApiError extends Error {
  /** The HTTP status, or 0 for no answer. */
  readonly code: number
  /** The API server's own words, if it sent a Status object. */
  readonly statusMessage: string | undefined
  /** How long it asked to be left alone. */
  retryAfterMs = 0

  constructor(code: number, message: string, statusMessage?: string) {
    super(message)
    this.code = code
    this.statusMessage = statusMessage
  }
}

export const failedWith = (error: unknown, ...codes: number[]): boolean =>
  error instanceof ApiError && codes.includes(error.code)

/** Asking again may help. */
export const isRetriable = (error: unknown): error is ApiError =>
  error instanceof ApiError && (error.code === 0 || error.code === 429 || error.code >= 500)

/** The API server has answered, and would answer the same again. */
export const isRefusal = (error: unknown): boolean => error instanceof ApiError && !isRetriable(error)

/** A backoff, or the server's own wish if that is longer, with jitter so that those who failed together part. */
export const pauseAfter = (error: unknown, backoffMs: number): number =>
  Math.max(backoffMs, error instanceof ApiError ? error.retryAfterMs : 0) * (1 + Math.random() / 2)

function statusMessageIn(body: string): string | undefined {
  try {
    return JSON.parse(body).message
  } catch {
    return undefined
  }
}

const patchTypes = {
  merge: 'application/merge-patch+json',
  json: 'application/json-patch+json',
  strategic: 'application/strategic-merge-patch+json',
}
const pageSize = 500
/** For a page with a label selector, etcd may have to read every pod. The API server itself gives up after a minute. */
const longestListMs = 60_000

interface Page<T> {
  items: T[]
  metadata: { resourceVersion: string; continue?: string }
}

/**
 * Requests to the API server, as plain JSON. The library's own clients have no deadline and open a connection per
 * request, so it supplies only the address and the credentials. Each instance has its own connections.
 */
export class Api {
  readonly server: string
  readonly #config: KubeConfig
  readonly #agent: Agent | undefined
  readonly #deadlineMs: number

  constructor({
    config = loadKubeconfig({}, process.env),
    maxSockets = Number.POSITIVE_INFINITY,
    deadlineMs = 10_000,
  } = {}) {
    const { server = '', proxyUrl } = config.getCurrentCluster() ?? {}
    this.server = server.replace(/\/+$/, '')
    this.#config = config
    this.#deadlineMs = deadlineMs
    // For a proxy or plain HTTP, the library makes the agent.
    this.#agent = server.startsWith('https:') && !proxyUrl ? new Agent({ keepAlive: true, maxSockets }) : undefined
  }

  /** A number is a deadline, which starts once the user has logged in. */
  async #send(
    method: string,
    path: string,
    end: AbortSignal | number,
    body?: unknown,
    type = 'application/json',
  ): Promise<IncomingMessage> {
    const options: RequestOptions = {
      headers: { accept: 'application/json', 'content-type': type, 'user-agent': 'seatkeeper' },
      // The library passes this on only for a context that has a user.
      ...(this.#config.getCurrentCluster()?.skipTLSVerify && { rejectUnauthorized: false }),
    }
    await this.#config.applyToHTTPSOptions(options)
    const signal = typeof end === 'number' ? AbortSignal.timeout(end) : end
    const url = this.server + path
    const { request } = url.startsWith('https:') ? https : http
    const payload = body === undefined ? '' : JSON.stringify(body)
    const headers = { ...options.headers, 'content-length': Buffer.byteLength(payload) }
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(url, { ...options, headers, method, signal, agent: this.#agent ?? options.agent }, resolve)
        .on('error', reject)
        .end(payload)
    })
    const code = response.statusCode ?? 0
    if (code < 300) return response
    const answer = await text(response)
    const error = new ApiError(
      code,
      `${method} ${path} gave ${code}: ${answer.slice(0, 1000)}`,
      statusMessageIn(answer),
    )
    throw Object.assign(error, { retryAfterMs: Number(response.headers['retry-after']) * 1000 || 0 })
  }

  /** A request that was throttled has had no effect, so it is repeated for as long as its deadline allows. */
  async #call<T>(method: string, path: string, body?: unknown, type?: string, withinMs = this.#deadlineMs): Promise<T> {
    const startedAt = performance.now()
    try {
      return JSON.parse(await text(await this.#send(method, path, Math.ceil(withinMs), body, type)))
    } catch (error) {
      const pauseMs = failedWith(error, 429) ? pauseAfter(error, 0) : 0
      const leftMs = withinMs - (performance.now() - startedAt) - pauseMs
      if (pauseMs === 0 || leftMs < 1000) throw error
      await sleep(pauseMs)
      return this.#call(method, path, body, type, leftMs)
    }
  }

  getOrThrow<T>(path: string): Promise<T> {
    return this.#call('GET', path)
  }

  /** Undefined if the object does not exist. */
  get<T>(path: string): Promise<T | undefined> {
    return this.getOrThrow<T>(path).catch((error) => (failedWith(error, 404) ? undefined : Promise.reject(error)))
  }

  create<T>(path: string, object: object): Promise<T> {
    return this.#call('POST', path, object)
  }

  replace<T>(path: string, object: object): Promise<T> {
    return this.#call('PUT', path, object)
  }

  patch(path: string, type: keyof typeof patchTypes, patch: object): Promise<unknown> {
    return this.#call('PATCH', path, patch, patchTypes[type])
  }

  delete(path: string, options: object): Promise<unknown> {
    return this.#call('DELETE', path, options)
  }

  /** Reads page by page and keeps only what `read` returns, so that a long list is never in memory whole. */
  async list<Raw, T>(
    path: string,
    query: Record<string, string>,
    read: (item: Raw) => T,
    { patient = false } = {},
  ): Promise<{ items: T[]; version: string }> {
    const items: T[] = []
    for (let next = ''; ; ) {
      const paged = `${path}?${new URLSearchParams({ ...query, limit: `${pageSize}`, continue: next })}`
      const page = await this.#call<Page<Raw>>('GET', paged, undefined, undefined, patient ? longestListMs : undefined)
      items.push(...page.items.map(read))
      if (!page.metadata.continue) return { items, version: page.metadata.resourceVersion }
      next = page.metadata.continue
    }
  }

  /** Whether the response comes to its proper end with no body. Nothing of a body is kept. */
  async endsEmpty(path: string, query: Record<string, string>, signal: AbortSignal): Promise<boolean> {
    const response = await this.#send('GET', `${path}?${new URLSearchParams(query)}`, signal)
    for await (const _ of response) return false
    return response.complete
  }

  /** One JSON value per line, until the server ends the response. */
  async *stream<T>(path: string, query: Record<string, string>, signal: AbortSignal): AsyncGenerator<T> {
    const input = await this.#send('GET', `${path}?${new URLSearchParams(query)}`, signal)
    try {
      for await (const line of createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY })) yield JSON.parse(line)
    } finally {
      input.destroy()
    }
  }
}
