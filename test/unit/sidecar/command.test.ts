import { execaNode } from 'execa'
import { test } from 'vitest'
import { cli } from '../../support/cli.ts'

const valid = ['sidecar', '--upstream=127.0.0.1:9092', '--group=g', '--instance-id=pod', '--listen=0']

test.concurrent.for([
  ['--upstream=kafka', 'HOST:PORT'],
  ['--instance-id=a b', 'letters, digits'],
  ['--session-timeout-ms=45s', 'a number of milliseconds'],
  ['--operator=seatkeeper:9444', '--operator-token and --operator-ca'],
  ['--tls-cert=tls.crt', '--tls-key together'],
])('%s is refused with the fix', async ([flag, fix], { expect }) => {
  const { exitCode, stderr } = await execaNode(cli, [...valid, flag!], { reject: false })
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining(fix!)])
})
