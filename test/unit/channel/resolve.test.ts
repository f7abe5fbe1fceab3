import { expect, test } from 'vitest'
import { fullNameOf } from '../../../sidecar/operator/resolve.ts'

test.for([
  ['search shop.svc.cluster.local svc.cluster.local cluster.local', 'keeper.ops.svc', 'keeper.ops.svc.cluster.local'],
  ['search svc.svc.east.example svc.east.example east.example', 'keeper.ops.svc', 'keeper.ops.svc.east.example'],
  ['search shop.svc.cluster.local svc.cluster.local', 'keeper.example', undefined],
  ['search example\n# svc.cluster.local', 'keeper.ops.svc', undefined],
])('with %j, %s is asked for as %s', ([search, host, name]) => {
  expect(fullNameOf(host!, `nameserver 10.96.0.10\n${search}\noptions ndots:5\n`)).toBe(name)
})
