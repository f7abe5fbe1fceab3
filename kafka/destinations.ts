// Whoever names a broker or a token endpoint must not reach a node's or a cloud's credentials through this process.
import { lookup as lookUpHost } from 'node:dns'
import { BlockList, isIP, type LookupFunction } from 'node:net'
import { type Destinations, KafkaFailure } from './cluster-api.ts'

const METADATA_RANGES = [
  '169.254.0.0/16',
  'fe80::/10',
  '64:ff9b::a9fe:0/112', // The link-local range behind NAT64
  'fd00:ec2::/32', // Amazon
  'fd20:ce::254/128', // Google
  '168.63.129.16/32', // Azure
  '100.100.100.200/32', // Alibaba
  '192.0.0.192/32', // Oracle
  'fd00:c1::a9fe:a9fe/128', // Oracle
]

const familyOf = (ip: string) => (isIP(ip) === 6 ? 'ipv6' : 'ipv4')

/** Throws for anything but ranges such as 10.0.0.0/8. */
export function rangesOf(ranges: string[]): BlockList {
  const list = new BlockList()
  for (const [ip = '', prefix] of ranges.map((range) => range.split('/')))
    list.addSubnet(ip, Number(prefix), familyOf(ip))
  return list
}

export function isRefused(ip: string, { refused = METADATA_RANGES, allowed = [] }: Destinations = {}): boolean {
  const [bare = ''] = ip.split('%')
  return rangesOf(refused).check(bare, familyOf(bare)) && !rangesOf(allowed).check(bare, familyOf(bare))
}

/**
 * The lookup for a connection to this host. It judges the very addresses that are then dialled, so a name cannot change
 * in between. Node looks up no literal address, so a refused one throws here.
 */
export function guardedLookup(
  host: string,
  destinations?: Destinations,
  lookUp = lookUpHost as LookupFunction,
): LookupFunction {
  const refusal = (): KafkaFailure =>
    new KafkaFailure(
      'AddressRefused',
      `${host} is, or resolves to, a link-local or cloud metadata address. Correct it, or add its range to the chart's allowedAddresses.`,
    )
  if (isIP(host) && isRefused(host, destinations)) throw refusal()
  return (name, options, done) =>
    lookUp(name, options, (error, found, family) => {
      if (error) return done(error, found, family)
      const addresses = Array.isArray(found) ? found.map(({ address }) => address) : [found]
      if (addresses.some((ip) => isRefused(ip, destinations))) done(refusal(), [])
      else done(null, found, family)
    })
}
