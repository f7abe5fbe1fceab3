import { setTimeout as sleep } from 'node:timers/promises'
import type { KubernetesObject } from '@kubernetes/client-node'
import type { Logger } from 'pino'
import { type Api, ApiError, failedWith } from '../../kubernetes/api.ts'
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

  async function list(): Promise<string> {
    const listed = await api.list(path, query, (object: Raw) => [keyFor(object), read(object)] as const)
    mirror.listed(new Map(listed.items), Number(listed.version))
    return listed.version
  }

  function apply({ type, object }: Change<Raw>): void {
    if (type === 'ERROR') throw new ApiError(object.code ?? 500, `The watch of ${path} ended: ${object.message}`)
    version = object.metadata?.resourceVersion
    if (type === 'BOOKMARK') return
    mirror.watched(keyFor(object), type === 'DELETED' ? undefined : read(object), Number(version))
  }

  async function watch(resourceVersion: string): Promise<void> {
    const options = {
      ...query,
      watch: 'true',
      allowWatchBookmarks: 'true',
      resourceVersion,
      timeoutSeconds: `${seconds}`,
    }
    const ending = new AbortController()
    const end = (): void => ending.abort()
    const silence = setTimeout(end, seconds * 1250)
    signal.addEventListener('abort', end)
    try {
      for await (const change of api.stream<Change<Raw>>(path, options, ending.signal)) apply(change)
    } finally {
      clearTimeout(silence)
      signal.removeEventListener('abort', end)
    }
  }

  function recover(error: unknown): void {
    // 410: the version has expired. 504: it is from the future, as after a restore of etcd.
    if (failedWith(error, 410, 504)) version = undefined
    else if (!signal.aborted) log.warn({ err: error, path }, 'A watch broke and will be resumed')
  }

  async function run(listed: () => void): Promise<void> {
    for (let pauseMs = 0; !signal.aborted; await sleep(pauseMs)) {
      const startedAt = performance.now()
      try {
        version ??= await list()
        listed()
        await watch(version)
      } catch (error) {
        recover(error)
      }
      const lasted = performance.now() - startedAt > seconds * 500
      pauseMs = lasted ? 0 : Math.min(longestPauseMs, pauseMs * 2 || 100)
    }
  }

  return new Promise(run)
}
