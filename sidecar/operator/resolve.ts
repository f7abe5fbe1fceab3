import { lookup, Resolver } from 'node:dns/promises'
import { readFile } from 'node:fs/promises'

/** A Service's full name, if the pod's resolv.conf gives the cluster's domain. */
export function fullNameOf(host: string, resolvConf: string): string | undefined {
  const domain = /^search\b.*[ \t]svc\.(\S+)/m.exec(resolvConf)?.[1]
  return domain && host.endsWith('.svc') ? `${host}.${domain}` : undefined
}

/**
 * Node cannot exit while the system's resolver waits, so a pod that may not reach DNS would be slow to stop. A Service
 * is therefore asked for directly, which also takes one query in place of six.
 */
export async function addressOf(host: string): Promise<string> {
  const name = fullNameOf(host, await readFile('/etc/resolv.conf', 'utf8').catch(() => ''))
  if (!name) return (await lookup(host)).address
  const resolver = new Resolver({ timeout: 2000, tries: 2 })
  const [address] = await resolver
    .resolve4(name)
    .catch((error) => (error.code === 'ENODATA' ? resolver.resolve6(name) : Promise.reject(error)))
  if (!address) throw new Error(`${name} has no address`)
  return address
}
