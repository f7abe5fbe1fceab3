import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { delimiter, join } from 'node:path'
import { KubeConfig } from '@kubernetes/client-node'
import { useLoginPlugin } from './login-plugin.ts'
import { proxyFor } from './proxy.ts'

export interface KubeOptions {
  namespace?: string
  context?: string
  kubeconfig?: string
}

function read(file: string): KubeConfig {
  const config = new KubeConfig()
  try {
    config.loadFromFile(file)
  } catch (error) {
    // A YAML error goes on to quote the file, which holds credentials.
    throw new Error(`cannot read the kubeconfig ${file}: ${(error as Error).message.split('\n')[0]}`)
  }
  return config
}

/** Merges as kubectl does: the first file to define something wins. The library's own merge rejects duplicates. */
function merge(parts: KubeConfig[]): KubeConfig {
  const config = new KubeConfig()
  config.loadFromOptions({
    clusters: parts.flatMap((part) => part.clusters),
    users: parts.flatMap((part) => part.users),
    contexts: parts.flatMap((part) => part.contexts),
    currentContext: parts.find((part) => part.currentContext)?.currentContext,
  })
  return config
}

export function loadKubeconfig(options: KubeOptions, env: NodeJS.ProcessEnv): KubeConfig {
  const candidates = (env.KUBECONFIG || join(homedir(), '.kube', 'config')).split(delimiter)
  const files = options.kubeconfig ? [options.kubeconfig] : candidates.filter((file) => existsSync(file))
  const config = merge(files.map(read))
  if (files.length === 0) {
    if (!env.KUBERNETES_SERVICE_HOST)
      throw new Error(`there is no kubeconfig at ${candidates.join(' or ')}. Set KUBECONFIG to the path of one.`)
    config.loadFromCluster()
  }
  const context = options.context ?? config.currentContext
  config.setCurrentContext(context)
  const cluster = config.getCurrentCluster()
  if (!cluster) {
    const problem = context ? `no cluster for the context "${context}"` : 'no current context'
    const known = [...new Set(config.contexts.map(({ name }) => name))].join(', ') || 'none is defined'
    throw new Error(`the kubeconfig has ${problem}. Choose one with --context (${known}).`)
  }
  if (files.length > 0) config.clusters = [{ ...cluster, proxyUrl: cluster.proxyUrl || proxyFor(cluster.server, env) }]
  useLoginPlugin(config)
  return config
}
