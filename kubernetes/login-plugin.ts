import { spawn } from 'node:child_process'
import { once } from 'node:events'
import type { RequestOptions } from 'node:https'
import { text } from 'node:stream/consumers'
import type { KubeConfig } from '@kubernetes/client-node'

interface Plugin {
  apiVersion: string
  command: string
  args?: string[] | null
  env?: { name: string; value: string }[] | null
  installHint?: string
  interactiveMode?: string
  provideClusterInfo?: boolean
}

interface Credential {
  token?: string
  clientCertificateData?: string
  clientKeyData?: string
  expirationTimestamp?: string
}

export class LoginFailure extends Error {}

async function logIn(plugin: Plugin, config: KubeConfig): Promise<Credential> {
  const { apiVersion, command, installHint = 'Install it, or put it on the PATH.' } = plugin
  const interactive = plugin.interactiveMode !== 'Never' && process.stdin.isTTY === true
  const { server, caData } = config.getCurrentCluster() ?? {}
  const cluster = plugin.provideClusterInfo ? { server, 'certificate-authority-data': caData } : undefined
  const env = {
    ...process.env,
    ...Object.fromEntries(plugin.env?.map(({ name, value }) => [name, value]) ?? []),
    KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: 'ExecCredential', spec: { interactive, cluster } }),
  }
  const child = spawn(command, plugin.args ?? [], {
    env,
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
  })
  const [[code], output] = await Promise.all([once(child, 'close'), text(child.stdout)]).catch((error) => {
    throw new LoginFailure(`the kubeconfig's login plugin ${command} cannot be run (${error.code}). ${installHint}`)
  })
  try {
    if (code === 0) return { ...JSON.parse(output).status }
  } catch {
    // The parser's message would quote the output, which may hold a token.
  }
  throw new LoginFailure(
    `the kubeconfig's login plugin ${command} gave no credential (exit code ${code}). Log in again.`,
  )
}

/** Runs the user's exec plugin as kubectl does. The library would hide what it prints, such as a link to log in at. */
export function useLoginPlugin(config: KubeConfig): void {
  const user = config.getCurrentUser()
  const plugin: Plugin | undefined = user?.exec
  if (!user || !plugin) return
  config.users = [{ ...user, exec: undefined }]
  let latest: Promise<Credential> | undefined
  config.addAuthenticator({
    isAuthProvider: () => true,
    async applyAuthentication(_, options: RequestOptions) {
      const asked = latest
      const isOver = Date.parse((await asked)?.expirationTimestamp ?? '') <= Date.now()
      if (!latest || (isOver && latest === asked)) latest = logIn(plugin, config)
      const { token, clientCertificateData: cert, clientKeyData: key } = await latest
      if (token) options.headers = { ...options.headers, authorization: `Bearer ${token}` }
      if (cert) Object.assign(options, { cert, key })
    },
  })
}
