import { randomUUID } from 'node:crypto'
import { mkdir, readFile, writeFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import { inLab, LAB } from '../places.ts'
import { run } from '../shell.ts'
import { CONTROLLER_TUNING, KUBELET_TUNING, NODES, SPARE_TAINT } from './cluster.ts'

/** These exist only inside the lab's network namespace. */
export const ADDRESS = '10.77.0.1'
export const SERVICE_RANGE = '10.96.0.0/16'
export const POD_RANGES = NODES.map((_, index) => `10.77.${index + 1}.0/24`)
export const nodeAddress = (index: number) => `10.77.0.${index + 1}`

const flags = (values: Record<string, unknown>) => Object.entries(values).map(([name, value]) => `--${name}=${value}`)
const controller = { kubeconfig: 'kubeconfig', 'leader-elect': false, 'secure-port': 0 }

/** Each program's arguments. They run in the lab's directory. */
export const CONTROL_PLANE = {
  etcd: flags({ 'data-dir': '/run/etcd' }),
  'kube-apiserver': flags({
    'etcd-servers': 'http://127.0.0.1:2379',
    'advertise-address': ADDRESS,
    'service-cluster-ip-range': SERVICE_RANGE,
    'tls-cert-file': 'api.crt',
    'tls-private-key-file': 'api.key',
    'token-auth-file': 'tokens.csv',
    'authorization-mode': 'RBAC',
    'service-account-issuer': 'https://kubernetes.default.svc',
    'service-account-key-file': 'api.key',
    'service-account-signing-key-file': 'api.key',
    'kubelet-preferred-address-types': 'InternalIP',
  }),
  'kube-controller-manager': flags({ ...controller, ...CONTROLLER_TUNING, 'root-ca-file': 'api.crt' }),
  'kube-scheduler': flags(controller),
  'kube-proxy': flags({
    kubeconfig: 'kubeconfig',
    'hostname-override': NODES[0],
    'masquerade-all': true,
    // Zero leaves the machine's connection tracking as it is.
    'conntrack-max-per-core': 0,
    'conntrack-tcp-timeout-established': 0,
    'conntrack-tcp-timeout-close-wait': 0,
  }),
  coredns: flags({ conf: 'Corefile' }),
}

function nodeFiles(name: string, index: number) {
  const ipam = { type: 'host-local', subnet: POD_RANGES[index], routes: [{ dst: '0.0.0.0/0' }] }
  return {
    [`${name}/cni/pods.conflist`]: {
      cniVersion: '1.0.0',
      name: 'pods',
      plugins: [{ type: 'bridge', bridge: 'pods', isGateway: true, hairpinMode: true, ipam }],
    },
    [`${name}/containerd.toml`]: `version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/pause:lab"
restrict_oom_score_adj = true
disable_hugetlb_controller = true
cni.bin_dir = "/usr/lib/cni"
cni.conf_dir = ${JSON.stringify(inLab(name, 'cni'))}
`,
    [`${name}/kubelet.json`]: {
      apiVersion: 'kubelet.config.k8s.io/v1beta1',
      kind: 'KubeletConfiguration',
      ...KUBELET_TUNING,
      registerWithTaints: index === 0 ? [] : [SPARE_TAINT],
      authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
      authorization: { mode: 'AlwaysAllow' },
      clusterDNS: [ADDRESS],
      clusterDomain: 'cluster.local',
      resolvConf: '',
      volumePluginDir: '/run/volume-plugins',
      // The machine is not the kubelet's to manage.
      cgroupsPerQOS: false,
      enforceNodeAllocatable: [],
      failSwapOn: false,
      localStorageCapacityIsolation: false,
      imageGCHighThresholdPercent: 100,
      evictionHard: { 'nodefs.available': '0%' },
    },
  }
}

export async function writeSettings() {
  const names = `subjectAltName=IP:${ADDRESS},IP:10.96.0.1,DNS:kubernetes.default.svc`
  await run({ cwd: LAB })`openssl req -x509 -newkey rsa:2048 -nodes -days 365
    -subj /CN=lab -addext ${names} -keyout api.key -out api.crt`
  const authority = await readFile(inLab('api.crt'), 'base64')
  const token = randomUUID()
  const files = {
    'tokens.csv': `${token},admin,admin,system:masters\n`,
    kubeconfig: {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': 'lab',
      contexts: [{ name: 'lab', context: { cluster: 'lab', user: 'admin' } }],
      clusters: [
        { name: 'lab', cluster: { server: `https://${ADDRESS}:6443`, 'certificate-authority-data': authority } },
      ],
      users: [{ name: 'admin', user: { token } }],
    },
    Corefile: `cluster.local {\n bind ${ADDRESS}\n kubernetes {\n  kubeconfig kubeconfig lab\n }\n}\n`,
    'resolv.conf': `nameserver ${ADDRESS}\nsearch svc.cluster.local cluster.local\noptions ndots:5\n`,
    ...Object.assign({}, ...NODES.map(nodeFiles)),
  }
  for (const [name, content] of Object.entries(files)) {
    await mkdir(dirname(inLab(name)), { recursive: true })
    await writeFile(inLab(name), typeof content === 'string' ? content : JSON.stringify(content), { mode: 0o600 })
  }
}
