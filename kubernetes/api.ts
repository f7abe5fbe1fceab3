import type { IncomingMessage } from 'node:http'
import { Agent, type RequestOptions, request } from 'node:https'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'
import { KubeConfig } from '@kubernetes/client-node'

export class ApiError extends Error {
  readonly code: number

  constructor(code: number, message: string) {
    super(message)
    this.code = code
  }
}

export const failedWith = (error: unknown, ...codes: number[]): boolean =>
  error instanceof ApiError && codes.includes(error.code)

/** The API server has answered, and would answer the same again. Any other failure may pass by itself. */
export const isRefusal = (error: unknown): boolean =>
  error instanceof ApiError && error.code < 500 && error.code !== 429

const patchTypes = { json: 'application/json-patch+json', strategic: 'application/strategic-merge-patch+json' }
const deadlineMs = 10_000
const pageSize = 500

interface Page<T> {
  items: T[]
  metadata: { resourceVersion: string; continue?: string }
}

/**
 * Requests to the API server, as plain JSON. The library's own clients have no deadline and open a connection per
 * request, so it supplies only the address and the credentials. Each instance has its own connections.
 */
export class Api {
  readonly #config = new KubeConfig()
  readonly #agent: Agent

  constructor(maxSockets = Number.POSITIVE_INFINITY) {
    this.#config.loadFromDefault()
    this.#agent = new Agent({ keepAlive: true, maxSockets })
  }

  async #send(
    method: string,
    path: string,
    signal: AbortSignal,
    body?: unknown,
    type = 'application/json',
  ): Promise<IncomingMessage> {
    const options: RequestOptions = {
      headers: { accept: 'application/json', 'content-type': type, 'user-agent': 'seatkeeper' },
    }
    await this.#config.applyToHTTPSOptions(options)
    const url = this.#config.getCurrentCluster()?.server + path
    const payload = body === undefined ? '' : JSON.stringify(body)
    const headers = { ...options.headers, 'content-length': Buffer.byteLength(payload) }
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(url, { ...options, headers, method, signal, agent: this.#agent }, resolve)
        .on('error', reject)
        .end(payload)
    })
    const code = response.statusCode ?? 0
    if (code >= 300)
      throw new ApiError(code, `${method} ${path} gave ${code}: ${(await text(response)).slice(0, 1000)}`)
    return response
  }

  async #call<T>(method: string, path: string, body?: unknown, type?: string): Promise<T> {
    return JSON.parse(await text(await this.#send(method, path, AbortSignal.timeout(deadlineMs), body, type)))
  }

  /** Undefined if the object does not exist. */
  get<T>(path: string): Promise<T | undefined> {
    return this.#call<T>('GET', path).catch((error) => (failedWith(error, 404) ? undefined : Promise.reject(error)))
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
  ): Promise<{ items: T[]; version: string }> {
    const items: T[] = []
    for (let next = ''; ; ) {
      const page = await this.#call<Page<Raw>>(
        'GET',
        `${path}?${new URLSearchParams({ ...query, limit: `${pageSize}`, continue: next })}`,
      )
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
