import { BlockList, isIP } from 'node:net'

const loopback = 'localhost,127.0.0.0/8,::1'

function covers(entry: string, host: string, port: string): boolean {
  const [range = '', prefix] = entry.split('/')
  const family = isIP(host) === 6 ? 'ipv6' : 'ipv4'
  if (prefix !== undefined) {
    if (!isIP(host) || isIP(range) !== isIP(host)) return false
    const list = new BlockList()
    list.addSubnet(range, Number(prefix), family)
    return list.check(host, family)
  }
  const name = entry.replace(new RegExp(`:${port}$`), '').replace(/^\*\./, '.')
  return name === '*' || host === name || host.endsWith(name.startsWith('.') ? name : `.${name}`)
}

/** The proxy that kubectl would take from the environment. Unlike most of npm's, Go's NO_PROXY knows address ranges. */
export function proxyFor(server: string, env: NodeJS.ProcessEnv): string | undefined {
  const proxy = env.HTTPS_PROXY || env.https_proxy
  if (!proxy || !server.startsWith('https:')) return undefined
  const { hostname, port } = new URL(server)
  const exempt = `${loopback},${env.NO_PROXY || env.no_proxy || ''}`
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean)
  if (exempt.some((entry) => covers(entry, hostname.replace(/^\[|\]$/g, ''), port || '443'))) return undefined
  return proxy.includes('://') ? proxy : `http://${proxy}`
}
