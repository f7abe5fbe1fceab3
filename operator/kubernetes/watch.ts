import { setTimeout as sleep } from 'node:timers/promises'
import type { KubernetesObject } from '@kubernetes/client-node'
import type { Logger } from 'pino'
import { type Api, ApiError, failedWith, pauseAfter } from '../../kubernetes/api.ts'
import { keyOf } from '../../kubernetes/paths.ts'
import type { Mirror } from '../../reconciler/mirror.ts'

export interface Watch<Raw, T> {
  path: string
  query?: Record<string, string>
  /** Keeps only what is needed of an object. Undefined ignores it. */
  read: (object: Raw) => T | undefined
  mirror: Mirror<T>
  /** The server ends each request after this long. One that outlasts it has gone silent. */
  seconds?: number
}

interface Change<Raw> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK' | 'ERROR'
  object: Raw & { code?: number; message?: string }
}

interface Listed<T> {
  items: Map<string, T | undefined>
  version: string
}

const endOfList = 'k8s.io/initial-events-end'
const longestPauseMs = 5000
const keyFor = ({ metadata }: KubernetesObject): string => keyOf(metadata?.namespace ?? '', metadata?.name ?? '')

/** Follows a collection until the signal aborts, through resets, expired versions and silence. Resolves after the first list. */
export function follow<Raw extends KubernetesObject, T>(
  api: Pick<Api, 'list' | 'stream'>,
  { path, query = {}, read, mirror, seconds = 20 }: Watch<Raw, T>,
  log: Logger,
  signal: AbortSignal,
): Promise<void> {
  let version: string | undefined
  let streams = true

  /** The changes, until the server ends the response or has been silent for too long. */
  async function* changes(options: Record<string, string>): AsyncGenerator<Change<Raw>> {
    const ending = new AbortController()
    const end = (): void => ending.abort()
    const silence = setTimeout(end, seconds * 1250)
    signal.addEventListener('abort', end)
    try {
      const watching = { ...query, ...options, watch: 'true', allowWatchBookmarks: 'true' }
      for await (const change of api.stream<Change<Raw>>(path, watching, ending.signal)) {
        const { code = 500, message } = change.object
        if (change.type === 'ERROR') throw new ApiError(code, `The watch of ${path} ended: ${message}`)
        // A watch must end on time, and a list may take as long as it keeps coming.
        if (!options.timeoutSeconds) silence.refresh()
        yield change
      }
    } finally {
      clearTimeout(silence)
      signal.removeEventListener('abort', end)
    }
  }

  /** From the API server's cache and one object at a time, so it costs neither etcd a scan nor either side memory. */
  async function streamedList(): Promise<Listed<T>> {
    const items = new Map<string, T | undefined>()
    const options = { sendInitialEvents: 'true', resourceVersionMatch: 'NotOlderThan' }
    for await (const { type, object } of changes(options)) {
      if (type !== 'BOOKMARK') items.set(keyFor(object), type === 'DELETED' ? undefined : read(object))
      else if (object.metadata?.annotations?.[endOfList])
        return { items, version: object.metadata.resourceVersion ?? '' }
    }
    throw new ApiError(400, `The streamed list of ${path} has no end`)
  }

  async function pagedList(): Promise<Listed<T>> {
    const entryOf = (object: Raw) => [keyFor(object), read(object)] as const
    const { items, version } = await api.list(path, query, entryOf, { patient: true })
    return { items: new Map(items), version }
  }

  async function list(): Promise<string> {
    const listed = await (streams ? streamedList() : pagedList()).catch((error) => {
      if (!streams || signal.aborted || failedWith(error, 429)) throw error
      // Kubernetes streams lists by default in 1.32, and from 1.34 on.
      streams = !failedWith(error, 400, 422)
      return pagedList()
    })
    mirror.listed(listed.items, Number(listed.version))
    return listed.version
  }

  async function watch(resourceVersion: string): Promise<void> {
    for await (const { type, object } of changes({ resourceVersion, timeoutSeconds: `${seconds}` })) {
      version = object.metadata?.resourceVersion
      if (type !== 'BOOKMARK')
        mirror.watched(keyFor(object), type === 'DELETED' ? undefined : read(object), Number(version))
    }
  }

  function recover(error: unknown): void {
    // 410: the version has expired. 504: it is from the future, as after a restore of etcd.
    if (failedWith(error, 410, 504)) version = undefined
    else if (!signal.aborted) log.warn({ err: error, path }, 'A watch broke and will be resumed')
  }

  async function run(listed: () => void): Promise<void> {
    for (let backoffMs = 0; !signal.aborted; ) {
      const startedAt = performance.now()
      let failure: unknown
      try {
        version ??= await list()
        listed()
        await watch(version)
      } catch (error) {
        failure = error
        recover(error)
      }
      const lasted = performance.now() - startedAt > seconds * 500
      backoffMs = lasted ? 0 : Math.min(longestPauseMs, backoffMs * 2 || 100)
      await sleep(pauseAfter(failure, backoffMs))
    }
  }

  return new Promise(run)
}
