import { expect, test } from 'vitest'
import { withChannel } from '../../../seats/admission/channel.ts'

const sidecar = { container: { args: ['sidecar'], volumeMounts: [{ name: 'tls' }] }, volumes: [{ name: 'tls' }] }

test('the sidecar keeps what it had, and gets a token that is good for the operator alone', () => {
  const { container, volumes } = withChannel(sidecar, { host: 'keeper.ops.svc', port: 9444, authorities: 'PEM' })
  const [, mount] = container.volumeMounts as any[]
  expect(container).toEqual({
    args: ['sidecar', '--operator=keeper.ops.svc:9444', `--operator-token=${mount.mountPath}/token`],
    env: [{ name: 'SEATKEEPER_OPERATOR_CA', value: 'PEM' }],
    volumeMounts: [{ name: 'tls' }, mount],
  })
  expect(volumes).toMatchObject([
    { name: 'tls' },
    {
      name: mount.name,
      projected: { sources: [{ serviceAccountToken: { path: 'token', audience: 'keeper.ops.svc' } }] },
    },
  ])
})

test('with the channel off, it gets nothing', () => {
  expect(withChannel(sidecar, undefined)).toEqual(sidecar)
})
