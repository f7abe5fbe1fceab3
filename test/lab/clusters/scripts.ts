import { inLab, LAB } from '../places.ts'
import { quote, writeScript } from '../shell.ts'
import { NODES } from './cluster.ts'

interface Ways {
  /** The directory with kubectl and helm, unless they are on the PATH. */
  tools?: string
  address: string
  /** Shell words that run what follows them in the lab's network, back in the machine's, and on the node in $node. */
  enter: string
  leave: string
  onNode: string
  /** And with no route to pods or Services. */
  unrouted: string
}

/** Writes the lab's public face: .lab/exec, .lab/unrouted, .lab/outside, .lab/on-node and .lab/load. */
export async function writeScripts({ tools, address, enter, leave, onNode, unrouted }: Ways) {
  const variables = {
    KUBECONFIG: inLab('kubeconfig'),
    KUBECACHEDIR: inLab('kubectl-cache'),
    KAFKA_BOOTSTRAP: `${address}:9092`,
    KAFKA_LOG: inLab('kafka', 'kafka.log'),
    LAB_ADDRESS: address,
  }
  const exports = Object.entries(variables).map(([name, value]) => `export ${name}=${quote(value)}\n`)
  if (tools) exports.push(`export PATH=${quote(tools)}:"$PATH"\n`)
  await writeScript('exec', `${exports.join('')}exec ${enter} "$@"`)
  await writeScript('unrouted', `exec ${quote(LAB)}/exec ${unrouted} "$@"`)
  await writeScript('outside', `exec ${leave} "$@"`)
  await writeScript('on-node', `node=$1\nshift\nexec ${onNode} "$@"`)
  const imports = NODES.map(
    (node) => `${quote(LAB)}/on-node ${node} ctr --namespace k8s.io images import - <"\${1:?usage: load IMAGE.tar}"`,
  )
  await writeScript('load', imports.join('\n'))
}
