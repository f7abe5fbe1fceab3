import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { describe, expect, test } from 'vitest'
import manifest from '../../package.json' with { type: 'json' }
import { fromConda } from '../lab/tools.ts'
import { documents, ofKind, render, template } from '../support/chart.ts'

const everything = {
  image: {
    registry: 'registry.example:5000/team',
    tag: '7',
    digest: `sha256:${'a'.repeat(64)}`,
    pullSecrets: ['pull'],
  },
  clusterName: 'east',
  watchNamespaces: ['shop', '123'],
  env: [
    { name: 'TZ', value: 'UTC' },
    { name: 'NODE_OPTIONS', value: '--max-old-space-size=400' },
  ],
  podLabels: { team: 'platform', 'app.kubernetes.io/component': 'other' },
  tolerations: [{ operator: 'Exists' }],
  sidecar: { pullSecrets: ['one', 'two'], resources: { limits: { memory: '99Mi' } } },
  rbac: { secretNames: ['kafka'], podLogs: true },
  channel: { port: 7443 },
  hostNetwork: true,
  httpPort: 10251,
  serviceAccount: { annotations: { 'eks.amazonaws.com/role-arn': 'arn' } },
  allowedAddresses: ['169.254.171.0/24', 'fe80::/64'],
  mskHosts: ['.kafka.example.com'],
  webhook: { port: 10250, certManager: { enabled: true } },
  networkPolicy: { enabled: true, metricsFrom: [{ podSelector: {} }], egress: [{ ports: [{ port: 443 }] }] },
  monitoring: {
    labels: { release: 'prometheus' },
    monitors: { enabled: true },
    alerts: { enabled: true },
    dashboard: { enabled: true },
  },
}
const [plain, full] = await Promise.all([render(), render(everything)])
const podOf = (objects, kind = 'Deployment') => ofKind(objects, kind)[0].spec.template
const argsOf = (objects, kind?) => podOf(objects, kind).spec.containers[0].args
const isHook = (object) => object.metadata.annotations?.['helm.sh/hook'] === 'post-delete'

/** What an account may do, as "namespace resource[names] verbs" with * for the whole cluster. */
function permissions(objects, account) {
  return objects
    .filter(({ subjects }) => subjects?.some(({ name }) => name === account))
    .flatMap(({ roleRef, metadata: { namespace } }) =>
      ofKind(objects, roleRef.kind)
        .find(({ metadata }) => metadata.name === roleRef.name && metadata.namespace === namespace)
        .rules.map(
          (rule) =>
            `${namespace ?? '*'} ${rule.resources}${rule.resourceNames ? `[${rule.resourceNames}]` : ''} ${rule.verbs}`,
        ),
    )
    .sort()
}

test("the chart passes Helm's lint and has the package's version", async () => {
  await execa`helm lint --strict charts/seatkeeper`
  const [chart] = documents(readFileSync('charts/seatkeeper/Chart.yaml', 'utf8'))
  expect(chart).toMatchObject({ version: manifest.version, appVersion: manifest.version })
})

describe.each([
  ['by default', {}, plain],
  ['with every option', everything, full],
])('%s', (_, values, objects) => {
  test('it renders the same bytes every time, with no certificate in them', async () => {
    const [first, second] = await Promise.all([template(values), template(values)])
    expect(first).toBe(second)
    expect(ofKind(objects, 'Secret')).toEqual([])
    expect(ofKind(objects, 'MutatingWebhookConfiguration')[0].webhooks[0].clientConfig).not.toHaveProperty('caBundle')
  })

  test('Helm 3 renders the same objects as Helm 4', async () => {
    const helm = join(await fromConda(['kubernetes-helm=3.19']), 'bin', 'helm')
    const { stdout } = await execa({
      input: JSON.stringify(values),
    })`${helm} template seatkeeper charts/seatkeeper --namespace seatkeeper --values -`
    const sorted = (all) => all.toSorted((a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1))
    expect(sorted(documents(stdout))).toEqual(sorted(objects))
  })

  test('its pods go to Linux nodes, and AKS leaves its webhook alone', () => {
    for (const kind of ['Deployment', 'Job'])
      expect(podOf(objects, kind).spec.nodeSelector).toEqual({ 'kubernetes.io/os': 'linux' })
    expect(
      ofKind(objects, 'MutatingWebhookConfiguration')[0].metadata.annotations['admissions.enforcer/disabled'],
    ).toBe('true')
  })

  test.each(['Deployment', 'Job'])('the %s is restricted, read-only and bounded in memory', (kind) => {
    const { spec } = podOf(objects, kind)
    expect(spec.securityContext).toEqual({ runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } })
    expect(spec.containers).toMatchObject([
      {
        securityContext: {
          allowPrivilegeEscalation: false,
          readOnlyRootFilesystem: true,
          capabilities: { drop: ['ALL'] },
        },
        resources: { limits: { memory: '512Mi' } },
      },
    ])
  })

  test('the webhook sees only the creation of labelled pods, and fails open', () => {
    expect(ofKind(objects, 'MutatingWebhookConfiguration')[0].webhooks).toMatchObject([
      {
        failurePolicy: 'Ignore',
        sideEffects: 'None',
        objectSelector: { matchLabels: { 'seatkeeper.dev/enabled': 'true' } },
        rules: [{ resources: ['pods'], operations: ['CREATE'] }],
      },
    ])
  })

  test("the Service and the disruption budget select the operator's two pods, and not the hook's", () => {
    expect(ofKind(objects, 'Deployment')[0].spec.replicas).toBe(2)
    const { selector } = ofKind(objects, 'Service')[0].spec
    expect(ofKind(objects, 'PodDisruptionBudget')[0].spec).toMatchObject({
      maxUnavailable: 1,
      selector: { matchLabels: selector },
    })
    expect(podOf(objects).metadata.labels).toMatchObject(selector)
    expect(podOf(objects, 'Job').metadata.labels).not.toMatchObject(selector)
  })
})

test('the operator has these permissions and no others', () => {
  expect(permissions(plain, 'seatkeeper')).toEqual([
    '* configmaps get',
    '* consumergroups get,list,watch',
    '* consumergroups/status patch',
    '* deployments get',
    '* events create',
    '* limitranges,resourcequotas list',
    '* mutatingwebhookconfigurations[seatkeeper] get,patch',
    '* namespaces[kube-system] get',
    '* nodes get',
    '* pods get,list,watch,delete',
    '* pods/eviction create',
    '* pods/status patch',
    '* secrets get',
    '* statefulsets get,list,watch',
    '* tokenreviews create',
    'seatkeeper leases create',
    'seatkeeper leases[seatkeeper] get,update',
    'seatkeeper secrets create',
    'seatkeeper secrets[seatkeeper-webhook] get,update',
  ])
})

test('named namespaces confine the permissions, the watches, the webhook and the hook', () => {
  const granted = permissions(full, 'seatkeeper')
  expect(granted.filter((line) => line.startsWith('*'))).toEqual(['* nodes get', '* tokenreviews create'])
  expect(granted.filter((line) => line.includes('secrets'))).toEqual([
    '123 secrets[kafka] get',
    'shop secrets[kafka] get',
  ])
  for (const kind of ['Deployment', 'Job'])
    expect(argsOf(full, kind)).toEqual(expect.arrayContaining(['--watch-namespace=shop', '--watch-namespace=123']))
  expect(ofKind(full, 'MutatingWebhookConfiguration')[0].webhooks[0].namespaceSelector.matchExpressions).toEqual([
    { key: 'kubernetes.io/metadata.name', operator: 'In', values: ['shop', '123'] },
  ])
  expect(permissions(full, 'seatkeeper-open-gates').map((line) => line.split(' ')[0])).toEqual([
    '123',
    '123',
    'shop',
    'shop',
  ])
})

test('the uninstall hook needs nothing that the uninstall has removed', () => {
  const hooks = plain.filter(isHook)
  const account = podOf(hooks, 'Job').spec.serviceAccountName
  expect(argsOf(hooks, 'Job')).toEqual(['operator', 'open-gates'])
  expect(ofKind(hooks, 'ServiceAccount')).toMatchObject([{ metadata: { name: account } }])
  expect(permissions(hooks, account)).toEqual(['* pods list', '* pods/status patch'])
})

test('the CRD is the generated one, upgraded with the release and kept after it', async () => {
  const [crd] = ofKind(plain, 'CustomResourceDefinition')
  expect(crd.spec).toEqual(documents(readFileSync('crds/seatkeeper.dev_consumergroups.yaml', 'utf8'))[0].spec)
  expect(crd.metadata.annotations['helm.sh/resource-policy']).toBe('keep')
  expect(ofKind(await render({ crd: { install: false } }), 'CustomResourceDefinition')).toEqual([])
})

test('the image, its pull secrets and the resources reach the operator and the sidecar', () => {
  const image = `registry.example:5000/team/seatkeeper:7@${everything.image.digest}`
  expect(podOf(full).spec).toMatchObject({
    imagePullSecrets: [{ name: 'pull' }],
    containers: [{ image }],
  })
  // A variable that is given takes the place of the chart's own, since server-side apply refuses a name twice.
  expect(podOf(full).spec.containers[0].env).toMatchObject([
    { name: 'SIDECAR_IMAGE', value: image },
    { name: 'POD_NAME' },
    { name: 'MALLOC_ARENA_MAX' },
    ...everything.env,
  ])
  expect(argsOf(full)).toEqual(
    expect.arrayContaining([
      '--sidecar-image=$(SIDECAR_IMAGE)',
      '--sidecar-pull-secret=one',
      '--sidecar-pull-secret=two',
      '--sidecar-resources={"limits":{"memory":"99Mi"},"requests":{"cpu":"20m","memory":"64Mi"}}',
      '--cluster-name=east',
    ]),
  )
})

test("the webhook's port is kept out of a mesh and open in the network policy", () => {
  expect(podOf(full).metadata.annotations).toEqual({
    'config.linkerd.io/skip-inbound-ports': '10250',
    'traffic.sidecar.istio.io/excludeInboundPorts': '10250',
  })
  expect(ofKind(plain, 'NetworkPolicy')).toEqual([])
  expect(ofKind(full, 'NetworkPolicy')[0].spec).toMatchObject({
    policyTypes: ['Ingress', 'Egress'],
    ingress: [
      { ports: [{ port: 10250 }] },
      { ports: [{ port: 7443 }] },
      { ports: [{ port: 10251 }], from: [{ podSelector: {} }] },
    ],
  })
})

test('the operator opens pod logs exactly where it has the right to', () => {
  expect(argsOf(plain)).not.toContain('--pod-logs')
  expect(argsOf(full)).toContain('--pod-logs')
  expect(permissions(full, 'seatkeeper')).toContain('shop pods/log get')
})

test("the channel's port leads from labelled pods through the Service to the operator", () => {
  expect(argsOf(full)).toContain('--channel-port=7443')
  expect(ofKind(full, 'Service')[0].spec.ports[1]).toMatchObject({ port: 7443, targetPort: 'channel' })
  expect(podOf(full).spec.containers[0].ports).toContainEqual({ name: 'channel', containerPort: 7443, protocol: 'TCP' })
  expect(ofKind(full, 'NetworkPolicy')[0].spec.ingress[1].from).toEqual([
    { namespaceSelector: {}, podSelector: { matchLabels: { 'seatkeeper.dev/enabled': 'true' } } },
  ])
})

test('with the channel off, its port and its right are gone', async () => {
  const values = { channel: { enabled: false }, networkPolicy: { enabled: true }, crd: { install: false } }
  expect(await template(values)).not.toMatch(/9444|channel|tokenreviews/)
})

test("with cert-manager, the certificate that is mounted is for the Service and fills the webhook's bundle", async () => {
  const source = ofKind(full, 'MutatingWebhookConfiguration')[0].metadata.annotations['cert-manager.io/inject-ca-from']
  const { spec } = ofKind(full, 'Certificate').find(
    ({ metadata }) => `${metadata.namespace}/${metadata.name}` === source,
  )
  expect(spec.dnsNames).toEqual(['seatkeeper.seatkeeper.svc'])
  expect(podOf(full).spec.volumes[0].secret.secretName).toBe(spec.secretName)
  expect(argsOf(full)).toContain(`--certificate-dir=${podOf(full).spec.containers[0].volumeMounts[0].mountPath}`)
  expect(ofKind(full, 'Issuer').map(({ metadata }) => metadata.name)).toContain(spec.issuerRef.name)

  const issuerRef = { kind: 'ClusterIssuer', name: 'ours' }
  const own = await render({ webhook: { certManager: { enabled: true, issuerRef } } })
  expect(own.filter(({ apiVersion }) => apiVersion.startsWith('cert-manager'))).toMatchObject([{ spec: { issuerRef } }])
})

test('monitoring is off by default, and carries the labels that Prometheus and Grafana select by', () => {
  const watching = ({ apiVersion }) => apiVersion.startsWith('monitoring.')
  expect([...plain.filter(watching), ...ofKind(plain, 'ConfigMap')]).toEqual([])
  expect(full.filter(watching).map(({ metadata }) => metadata.labels.release)).toEqual(Array(3).fill('prometheus'))
  expect(ofKind(full, 'PodMonitor')[1].spec.namespaceSelector).toEqual({ matchNames: ['shop', '123'] })
  const [{ metadata, data }] = ofKind(full, 'ConfigMap')
  expect(metadata.labels.grafana_dashboard).toBe('1')
  expect(data['seatkeeper.json']).toBe(readFileSync('charts/seatkeeper/files/dashboard.json', 'utf8'))
})

test('the longest release name still gives legal names, and two releases share only the CRD', async () => {
  const other = await render({ crd: { install: false } }, { release: `a.${'b'.repeat(51)}` })
  const ours = plain.map(({ metadata }) => metadata.name)
  for (const { metadata } of other) {
    expect(metadata.name).toMatch(/^[a-z][a-z0-9-]{0,62}$/)
    expect(ours).not.toContain(metadata.name)
  }
})

test("on the host's network it still resolves Services, and a replica makes way for its successor's ports", () => {
  expect(podOf(full).spec).toMatchObject({ hostNetwork: true, dnsPolicy: 'ClusterFirstWithHostNet' })
  expect(ofKind(full, 'Deployment')[0].spec.strategy.rollingUpdate).toEqual({ maxUnavailable: 1, maxSurge: 0 })
  expect(argsOf(full)).toContain('--http-port=10251')
  expect(podOf(plain).spec).not.toHaveProperty('hostNetwork')
})

test("the operator's AWS identity and its exceptions reach it", () => {
  expect(ofKind(full, 'ServiceAccount')[0].metadata.annotations).toEqual(everything.serviceAccount.annotations)
  expect(argsOf(full)).toEqual(expect.arrayContaining(['--allow-address=fe80::/64', '--msk-host=.kafka.example.com']))
})

test('a single replica gets no disruption budget', async () => {
  expect(ofKind(await render({ replicas: 1 }), 'PodDisruptionBudget')).toEqual([])
})

test.each([
  ['replicaCount', { replicaCount: 3 }],
  ['clusterName', { clusterName: 'east coast' }],
  ['watchNamespaces', { watchNamespaces: 'shop' }],
  ['watchNamespaces', { watchNamespaces: [''] }],
  ['registry', { image: { registry: 'https://registry.example' } }],
  ['repository', { image: { repository: 'seatkeeper:1' } }],
  ['port', { webhook: { port: 8080 } }],
  ['channel.port', { webhook: { port: 9444 } }],
  ['allowedAddresses', { allowedAddresses: ['169.254.171.1'] }],
  ['memory', { sidecar: { resources: { limits: { memory: '64MB' } } } }],
])('a bad %s is refused by name', async (field, values) => {
  await expect(template(values)).rejects.toMatchObject({ stderr: expect.stringContaining(field) })
})
