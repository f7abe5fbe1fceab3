import { renameSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { execa } from 'execa'
import { freePort } from '../lab/kafka/ports.ts'
import { installPrometheus } from './prometheus.ts'

/** The targets that the Prometheus Operator finds for a PodMonitor among these pods. */
function targetsOf({ spec }, pods: any[], proxyPort: number) {
  const selected = ({ metadata }) =>
    Object.entries(spec.selector.matchLabels).every(([label, value]) => metadata.labels[label] === value)
  return pods
    .filter(selected)
    .flatMap(({ metadata: { namespace, name: pod }, spec: { containers, initContainers = [] } }) =>
      [...containers, ...initContainers]
        .flatMap(({ ports = [] }) => ports)
        .filter(({ name }) => name === spec.podMetricsEndpoints[0].port)
        .map(({ containerPort }) => ({
          labels: {
            namespace,
            pod,
            instance: pod,
            __metrics_path__: `/api/v1/namespaces/${namespace}/pods/${pod}:${containerPort}/proxy/metrics`,
          },
          targets: [`127.0.0.1:${proxyPort}`],
        })),
    )
}

/** Runs Prometheus on loopback with a job for each PodMonitor and the rules of a PrometheusRule. */
export async function startPrometheus(cwd: string, monitors: any[], rules: any) {
  function write(name: string, content: unknown) {
    writeFileSync(join(cwd, 'next'), JSON.stringify(content))
    renameSync(join(cwd, 'next'), join(cwd, name))
  }
  write('rules.yml', rules.spec)
  write('prometheus.yml', {
    global: { scrape_interval: '3s', evaluation_interval: '3s' },
    rule_files: ['rules.yml'],
    scrape_configs: monitors.map(({ metadata, spec }) => ({
      job_name: metadata.name,
      honor_labels: spec.podMetricsEndpoints[0].honorLabels ?? false,
      file_sd_configs: [{ files: [`${metadata.name}.json`], refresh_interval: '5s' }],
    })),
  })
  const address = `127.0.0.1:${await freePort()}`
  const PATH = [await installPrometheus(), process.env.PATH].join(delimiter)
  const server = execa({ cwd, env: { PATH }, reject: false })`prometheus
    --config.file=prometheus.yml --storage.tsdb.path=data --web.listen-address=${address}`

  return {
    /** They are scraped through a proxy to the API server. */
    discover(pods: any[], proxyPort: number) {
      for (const monitor of monitors) write(`${monitor.metadata.name}.json`, targetsOf(monitor, pods, proxyPort))
    },

    async ask(path: string, parameters = {}) {
      if (server.exitCode !== null) throw new Error((await server).stderr)
      const response = await fetch(`http://${address}/api/v1/${path}?${new URLSearchParams(parameters)}`)
      const { error, data }: any = await response.json()
      if (error) throw new Error(error)
      return data
    },

    async stop() {
      server.kill()
      await server
    },
  }
}
