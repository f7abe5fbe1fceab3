import { existsSync, readFileSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { isIPv4 } from 'node:net'
import { join } from 'node:path'
import { execa } from 'execa'
import { stringify } from 'yaml'
import { tagOf } from '../images/catalogue.ts'
import type { Need } from '../needs.ts'
import { inLab } from '../places.ts'
import { onPath, run } from '../shell.ts'
import { absent, fromConda, isFromConda } from '../tools.ts'
import { type Cluster, CONTROLLER_TUNING, KUBELET_TUNING, NODES, SPARE_TAINT } from './cluster.ts'
import { writeScripts } from './scripts.ts'

const PACKAGES: Record<string, Need> = {
  'kubernetes-kind=0.30': 'kind',
  'kubernetes-client=1.34': 'kubectl',
  'kubernetes-helm=4': 'helm',
}

/** The directory with whichever of them the PATH lacks. */
async function tools() {
  const missing = await absent(PACKAGES)
  return missing.length > 0 ? join(await fromConda(missing), 'bin') : undefined
}

const withTools = async () => ({ env: { PATH: [await tools(), process.env.PATH].filter(Boolean).join(':') } })

/** The container of the cluster that has the lab's name, whoever made it. Empty if there is none. */
const controlPlaneId = async () => (await execa`docker ps --all --quiet --filter ${`name=^${NODES[0]}$`}`).stdout

const config = {
  kind: 'Cluster',
  apiVersion: 'kind.x-k8s.io/v1alpha4',
  nodes: [{ role: 'control-plane' }, { role: 'worker' }],
  kubeadmConfigPatches: [
    { kind: 'KubeletConfiguration', ...KUBELET_TUNING },
    { kind: 'ClusterConfiguration', controllerManager: { extraArgs: CONTROLLER_TUNING } },
    { kind: 'InitConfiguration', nodeRegistration: { taints: [] } },
    { kind: 'JoinConfiguration', nodeRegistration: { taints: [SPARE_TAINT] } },
  ].map((patch) => stringify(patch)),
}

const identity = ['--name', 'seatkeeper', '--kubeconfig', inLab('kubeconfig')]

/** For machines with a Docker engine. On Linux, pods reach the machine at the gateway of kind's network. */
export const kind: Cluster = {
  async needs() {
    const missing = await absent(PACKAGES)
    const installable = isFromConda(missing) || (await onPath('micromamba'))
    return ['docker', ...(installable ? [] : missing.map((name) => PACKAGES[name]!))]
  },

  async prepare() {
    if (await controlPlaneId())
      throw new Error(
        'A kind cluster named seatkeeper exists, and is not this lab. If it can go: kind delete cluster --name seatkeeper',
      )
    await tools()
  },

  async up() {
    await writeFile(inLab('kind.yaml'), stringify(config))
    const { failed, stderr } = await run({
      ...(await withTools()),
      reject: false,
    })`kind create cluster ${identity} --config ${inLab('kind.yaml')}`
    // Someone may have taken the name since it was checked. After any other failure, what is left is ours.
    if (!/already exist/.test(stderr)) await writeFile(inLab('kind.id'), await controlPlaneId())
    if (failed) throw new Error(`kind could not create the cluster:\n${stderr}`)
    const [network] = JSON.parse((await run`docker network inspect kind`).stdout)
    const address = network.IPAM.Config.map((range: any) => range.Gateway ?? '').find(isIPv4) ?? ''
    await writeScripts({
      tools: await tools(),
      address,
      enter: '',
      leave: '',
      unrouted: '',
      onNode: 'docker exec -i "$node"',
    })
    return address
  },

  async down() {
    const own = existsSync(inLab('kind.id')) && readFileSync(inLab('kind.id'), 'utf8')
    if (own && own === (await controlPlaneId())) await execa(await withTools())`kind delete cluster ${identity}`
  },

  async build(image, archive) {
    await run`docker build --tag ${tagOf(image)} ${image.context}`
    await run`docker save --output ${archive} ${tagOf(image)}`
  },

  async restartApiServer() {
    await run`${inLab('on-node')} ${NODES[0]} sh -c ${'crictl stop $(crictl ps --quiet --name kube-apiserver)'}`
  },
}
