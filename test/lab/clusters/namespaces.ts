import { spawn } from 'node:child_process'
import { existsSync, openSync, readFileSync } from 'node:fs'
import { mkdir, readdir, readFile, rmdir, symlink } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { execa } from 'execa'
import { buildWithoutRegistry, pauseArchive } from '../images/buildah.ts'
import { inLab, LAB } from '../places.ts'
import { quote, run, succeeds, together, waitFor } from '../shell.ts'
import { fromApt, fromConda, isFromConda, Unsupported } from '../tools.ts'
import { type Cluster, NODES } from './cluster.ts'
import { writeScripts } from './scripts.ts'
import { ADDRESS, CONTROL_PLANE, nodeAddress, POD_RANGES, SERVICE_RANGE, writeSettings } from './settings.ts'

const KUBERNETES = ['server', 'node', 'client'].map((part) => `kubernetes-${part}=1.34.3`)
const PROGRAMS = [...KUBERNETES, 'kubernetes-helm=4', 'etcd', 'coredns']
const programs = async () => join(await fromConda(PROGRAMS), 'bin')
const NAMESPACES = ['--net', '--mount', '--pid', '--ipc', '--uts', '--fork', '--kill-child']

/** The control plane shares its network with `.lab/exec`, so a group id tells who is to have no route to the pods. */
const UNROUTED_GROUP = '7700'

export const mayUnshare = async () => process.getuid?.() === 0 && succeeds('unshare', ...NAMESPACES, 'true')

const pidOf = (name: string) => readFileSync(inLab(`${name}.pid`), 'utf8').trim()
const inside = () => ['nsenter', '--target', pidOf('init'), '--all', '--setgid=0', '--wd']

/** Starts a program as a child of the lab's process 1. */
async function start(name: string, command: string[]) {
  const background = 'setsid "$@" </dev/null >>"logs/$0.log" 2>&1 & echo $! >"$0.pid"'
  const env = { PATH: `${await programs()}:${process.env.PATH}` }
  await run({ env })`${inside()} sh -c ${background} ${name} ${command}`
}

const startPart = (name: keyof typeof CONTROL_PLANE) => start(name, [name, ...CONTROL_PLANE[name]])

async function startApiServer() {
  await startPart('kube-apiserver')
  await waitFor('the API server', () => succeeds(inLab('exec'), 'kubectl', 'get', '--raw', '/readyz'))
}

async function startNode(name: string, index: number) {
  const script = [join(import.meta.dirname, 'node.sh'), name, String(index + 1), nodeAddress(index)]
  await start(name, ['unshare', '--mount', ...(index > 0 ? ['--net'] : []), ...script])
  await waitFor(`the node ${name}`, () => existsSync(inLab(name, 'started')))
}

/** Returns the pid of a process that stays in the machine's own namespaces for as long as the lab lives. */
async function startInit() {
  await mkdir(inLab('logs'))
  const log = openSync(inLab('logs', 'init.log'), 'a')
  const init = ['unshare', ...NAMESPACES, join(import.meta.dirname, 'init.sh'), LAB, ADDRESS, SERVICE_RANGE]
  const parent = spawn('sh', ['-c', '"$@"; exit', 'lab', ...init], { detached: true, stdio: ['ignore', log, log] })
  parent.unref()
  await waitFor('the namespaces', () => existsSync(inLab('init.pid')) || parent.exitCode !== null)
  if (parent.exitCode === null) return parent.pid
  throw new Unsupported(`The lab could not set up its network: ${await readFile(inLab('logs', 'init.log'))}`)
}

/** The pid file may be older than the last boot, and its pid another's by now. */
const initLives = () => existsSync(inLab('init.pid')) && succeeds('test', `/proc/${pidOf('init')}/cwd`, '-ef', LAB)

/** Control groups are the one thing that no namespace takes away. */
async function removeControlGroups() {
  const list = (path: string) => readdir(path).catch(() => [])
  const stores = NODES.flatMap((node) =>
    ['containers', 'sandboxes'].map((kind) => inLab(node, 'var/lib/containerd/io.containerd.grpc.v1.cri', kind)),
  )
  const ids = (await Promise.all(stores.map(list))).flat()
  for (const hierarchy of ['', ...(await list('/sys/fs/cgroup'))]) {
    for (const id of [...ids, '']) await rmdir(join('/sys/fs/cgroup', hierarchy, 'k8s.io', id)).catch(() => {})
  }
}

/** Kubernetes' own programs in Linux namespaces: for root on a machine with no container engine or registry. */
export const namespaces: Cluster = {
  needs: async () => (isFromConda(PROGRAMS) ? [] : ['micromamba']),

  async prepare() {
    const sameName = ['containerd', 'runc', 'iptables', 'conntrack', 'catatonit', 'buildah', 'openssl']
    await together(
      programs(),
      fromApt({
        ...Object.fromEntries(sameName.map((name) => [name, name])),
        iproute2: 'ip',
        procps: 'ps',
        'containernetworking-plugins': '/usr/lib/cni/bridge',
      }),
    )
  },

  async up() {
    await writeSettings()
    const parent = await startInit()
    await mkdir(inLab('bin'))
    for (const name of ['kubectl', 'helm']) await symlink(join(await programs(), name), inLab('bin', name))
    const resolve = `sh -c 'mount --bind "$0" /etc/resolv.conf && exec "$@"' ${quote(inLab('resolv.conf'))}`
    await writeScripts({
      tools: inLab('bin'),
      address: ADDRESS,
      enter: `nsenter --target ${pidOf('init')} --net unshare --mount ${resolve}`,
      leave: `nsenter --target ${parent} --net --mount env --chdir "$PWD"`,
      unrouted: `setpriv --regid ${UNROUTED_GROUP} --clear-groups`,
      onNode: `${inside().join(' ')} nsenter --target "$(cat ${quote(LAB)}/"$node.pid")" --net --mount`,
    })
    await run`${inLab('exec')} iptables --append OUTPUT --destination ${POD_RANGES.join()} --match owner
      --gid-owner ${UNROUTED_GROUP} --match conntrack --ctstate NEW --jump REJECT`
    await startPart('etcd')
    await startApiServer()
    await together(
      ...(['kube-controller-manager', 'kube-scheduler', 'kube-proxy', 'coredns'] as const).map(startPart),
      ...NODES.map(startNode),
    )
    await run`${inLab('load')} ${await pauseArchive()}`
    return ADDRESS
  },

  async down() {
    if (await initLives()) {
      const pid = pidOf('init')
      process.kill(Number(pid), 'SIGKILL')
      while (existsSync(`/proc/${pid}`)) await sleep(100)
    }
    await removeControlGroups()
  },

  build: buildWithoutRegistry,

  async restartApiServer() {
    await execa`${inside()} sh -c ${'kill -KILL $0; while kill -0 $0; do sleep 0.1; done'} ${pidOf('kube-apiserver')}`
    await startApiServer()
  },
}
