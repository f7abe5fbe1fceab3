import { once } from 'node:events'
import { createServer, type Server } from 'node:http'
import type { Socket } from 'node:net'
import type { Registry } from 'prom-client'

const ownAddresses = ['127.0.0.1', '::ffff:127.0.0.1', '::1']

/** A mesh's proxy relays outside calls from within the pod, but to the pod's IP or from another address, as 127.0.0.6. */
const isFromThePod = ({ remoteAddress = '', localAddress = '' }: Socket): boolean =>
  ownAddresses.includes(remoteAddress) && ownAddresses.includes(localAddress)

export interface Hooks {
  terminating(): void
  /** Resolves once the app may be stopped. */
  handedOver(withinMs: number): Promise<void>
}

/** Listens on all addresses, since the kubelet and Prometheus call from outside the pod. */
export async function serveHttp(port: number, registry: Registry, hooks: Hooks): Promise<Server> {
  const server = createServer(async (request, response) => {
    const [path, query] = request.url?.split('?') ?? []
    if (request.method !== 'GET') response.writeHead(405, { allow: 'GET' }).end()
    else if (path === '/healthz') response.end('ok\n')
    else if (path === '/metrics') response.setHeader('content-type', registry.contentType).end(await registry.metrics())
    else if (path === '/handed-over') {
      // It only waits, so the kubelet may call it from the node.
      await hooks.handedOver(Number(new URLSearchParams(query).get('withinMs')))
      response.end('ok\n')
    } else if (path !== '/terminating') response.writeHead(404).end()
    else if (isFromThePod(request.socket)) {
      hooks.terminating()
      response.end('ok\n')
    } else response.writeHead(403).end('Only the pod itself may call this, at 127.0.0.1.\n')
  })
  await once(server.listen(port), 'listening')
  return server
}
