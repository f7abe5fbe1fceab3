import { expect, onTestFinished, test, vi } from 'vitest'
import { grant as askFor } from '../../../kafka/oauth.ts'
import { Tokens } from '../../../kafka/token.ts'
import { startTokenEndpoint } from '../../support/token-endpoint.ts'

vi.setConfig({ testTimeout: 60_000 })

async function tokensFrom(grant: () => object | undefined) {
  const endpoint = await startTokenEndpoint({ grant })
  onTestFinished(() => void endpoint.close())
  const client = { tokenEndpoint: `${endpoint.url}?key=hidden`, clientId: 'id', clientSecret: 'hidden' }
  return new Tokens(() => askFor({ mechanism: 'OAUTHBEARER', ...client }, {}, 30_000))
}

test('a token is shared until four fifths of its life are over', async () => {
  const clock = vi.spyOn(performance, 'now').mockReturnValue(0)
  onTestFinished(() => clock.mockRestore())
  let count = 0
  const tokens = await tokensFrom(() => ({ access_token: `t${++count}`, expires_in: 100 }))
  expect(await Promise.all([tokens.get(), tokens.get()])).toEqual(['t1', 't1'])
  clock.mockReturnValue(79_000)
  expect(await tokens.get()).toBe('t1')
  clock.mockReturnValue(80_000)
  expect(await tokens.get()).toBe('t2')
})

test('a refusal quotes neither the answer nor the query, and is not remembered', async () => {
  const tokens = await tokensFrom(vi.fn().mockReturnValueOnce(undefined).mockReturnValue({ access_token: 't' }))
  const { message } = await tokens.get().catch((error) => error)
  expect(message).toContain('HTTP 401')
  expect(message).not.toContain('hidden')
  expect(await tokens.get()).toBe('t')
})

test('an answer past the size limit is no token', async () => {
  const tokens = await tokensFrom(() => ({ access_token: 'x'.repeat(1 << 20) }))
  await expect(tokens.get()).rejects.toMatchObject({ reason: 'AuthenticationFailed' })
})
