import { containersOf, type PodSpec } from './pod-manifest.ts'

const defaultPorts = { kafka: 19092, http: 19090 }

export type Ports = typeof defaultPorts & {
  /** Those that the pod declares. */
  avoid: number[]
}

function declaredPorts(pod: PodSpec): number[] {
  const declared = containersOf(pod).flatMap(
    ({ ports = [], lifecycle, startupProbe, readinessProbe, livenessProbe }) => [
      ...ports.map(({ containerPort }) => containerPort),
      ...[startupProbe, readinessProbe, livenessProbe, lifecycle?.postStart, lifecycle?.preStop].map(
        (handler) => (handler?.httpGet ?? handler?.tcpSocket ?? handler?.grpc)?.port,
      ),
    ],
  )
  // A named port is among the container's own.
  return [...new Set(declared.filter((port) => typeof port === 'number'))].sort((a, b) => a - b)
}

/** The ports that are set, and for the others the first free from the default on. Or else why there are none. */
export function portsFor(pod: PodSpec, own: Partial<typeof defaultPorts> = {}): Ports | string {
  const avoid = declaredPorts(pod)
  const clash = Object.entries(own).find(([, port]) => avoid.includes(port))
  if (clash) return `The pod declares port ${clash[1]} for itself. Choose another in spec.sidecar.ports.${clash[0]}.`
  const firstFree = (from: number, other: number | undefined): number => {
    let port = from
    while (port === other || avoid.includes(port)) port++
    return port
  }
  const kafka = own.kafka ?? firstFree(defaultPorts.kafka, own.http)
  return { kafka, http: own.http ?? firstFree(defaultPorts.http, kafka), avoid }
}
