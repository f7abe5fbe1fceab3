import { existsSync, readFileSync } from 'node:fs'
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises'
import { awsEnvironment } from '../support/sts.ts'
import { type Cluster, NODES } from './clusters/cluster.ts'
import { kind } from './clusters/kind.ts'
import { mayUnshare, namespaces } from './clusters/namespaces.ts'
import type { Image } from './images/catalogue.ts'
import { ensureJava, JVM_FLAGS, Kafka, startKafka } from './kafka/index.ts'
import { demand, has, type Need } from './needs.ts'
import { inLab, LAB, ROOT } from './places.ts'
import { interrupted, run, say, succeeds, together, waitFor } from './shell.ts'
import { Unsupported } from './tools.ts'

const CLUSTERS: Record<string, Cluster> = { kind, namespaces }

/** Results outlive the lab that made them. */
const KEPT = ['bench.json', 'logs']

export const isUp = () => existsSync(inLab('cluster'))

export function cluster() {
  if (!isUp()) throw new Error('No lab is up. Run `make lab-up`.')
  return CLUSTERS[readFileSync(inLab('cluster'), 'utf8')]!
}

export const labKafka = () => new Kafka(inLab('kafka'))

/** kind wherever Docker answers, and also where nothing works, since Docker is then what to install. */
const clusterName = async () => (!(await has('docker')) && (await mayUnshare()) ? 'namespaces' : 'kind')

/** Throws unless the machine has all that a cluster needs, and these too. */
export const check = async (...more: Need[]) => demand([...(await CLUSTERS[await clusterName()]!.needs()), ...more])

/** The tests' brokers and stand-ins run on the machine, where the tests can stop them and read their files. */
export async function checkForTests(...more: Need[]) {
  if (process.platform !== 'linux')
    throw new Unsupported('The tests on a cluster need Linux. `npm test` and `make demo` run anywhere.')
  await check('java', 'openssl', ...more)
}

/** Starts the cluster, loads the images and installs the chart. A failure leaves nothing running. */
export async function up({ images, withKafka }: { images: Image[]; withKafka: boolean }) {
  if (isUp()) {
    if (await succeeds(inLab('exec'), 'kubectl', 'get', '--raw', '/readyz')) {
      throw new Error('A lab is already up. Run `make lab-down` first.')
    }
    await down()
  }
  const name = await clusterName()
  await CLUSTERS[name]!.prepare()
  if (withKafka) await ensureJava()
  await rm(inLab('logs'), { recursive: true, force: true })
  await mkdir(LAB, { recursive: true })
  await writeFile(inLab('cluster'), name)
  try {
    say(`starting a cluster (${name})`)
    const address = await cluster().up()
    await writeFile(inLab('values.json'), JSON.stringify(withKafka ? awsValues(address) : {}))
    await together(withKafka && startBroker(address), ...images.map(addImage))
    const ready = ['wait', '--for=condition=Ready', '--timeout=5s', ...NODES.map((node) => `node/${node}`)]
    await waitFor('the nodes', () => succeeds(inLab('exec'), 'kubectl', ...ready))
    await installChart()
    interrupted.throwIfAborted()
  } catch (error) {
    await down()
    throw error
  }
}

export async function down() {
  if (!isUp()) return
  say('taking the lab down')
  if (existsSync(inLab('kafka', 'layout.json'))) await labKafka().stop()
  await cluster().down()
  const leftovers = (await readdir(LAB)).filter((name) => !KEPT.includes(name))
  await Promise.all(leftovers.map((name) => rm(inLab(name), { recursive: true, force: true })))
}

export const STS_PORT = 19_099

/** The operator's AWS is a stand-in that a test may start on the machine, as is its MSK. */
const awsValues = (address: string) => ({
  mskHosts: [address],
  env: Object.entries(awsEnvironment(`http://${address}:${STS_PORT}`)).map(([name, value]) => ({ name, value })),
})

async function startBroker(address: string) {
  say('starting Apache Kafka')
  await startKafka({ dir: inLab('kafka'), host: address, port: 9092, wrapper: [inLab('exec')], detached: true })
  const metadata = { name: 'kafka', namespace: 'kafka', labels: { 'kubernetes.io/service-name': 'kafka' } }
  const ports = [{ name: 'plaintext', port: 9092 }]
  const slice = { addressType: 'IPv4', endpoints: [{ addresses: [address] }], ports }
  const items = [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'kafka' } },
    { apiVersion: 'v1', kind: 'Service', metadata, spec: { ports } },
    { apiVersion: 'discovery.k8s.io/v1', kind: 'EndpointSlice', metadata, ...slice },
  ]
  await run({ input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) })`${inLab('exec')} kubectl create -f -`
}

/** Builds an image from its own Dockerfile and loads it into every node as localhost/NAME:lab. */
export async function addImage(image: Image) {
  say(`building ${image.name}`)
  if (image.maven) {
    await ensureJava()
    await run({ cwd: image.context, env: { MAVEN_OPTS: JVM_FLAGS.join(' ') } })`mvn --batch-mode --quiet package`
  }
  if (image.pip) {
    await run({ cwd: image.context })`python3 -m pip install --quiet --upgrade --target target --python-version 3.13
      --only-binary :all: --requirement requirements.txt`
  }
  const archive = inLab(`${image.name}.tar`)
  await cluster().build(image, archive)
  await run`${inLab('load')} ${archive}`
  await rm(archive)
}

/** Installs or upgrades the release `seatkeeper` in the namespace `seatkeeper`, which enforces `restricted`. */
export async function installChart(...options: string[]) {
  say('installing the chart')
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' }
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'seatkeeper', labels } })
  await run({ input })`${inLab('exec')} kubectl apply -f -`
  await run({ cwd: ROOT })`${inLab('exec')} helm upgrade --install seatkeeper charts/seatkeeper --namespace seatkeeper
    --values test/lab/values.yaml --values ${inLab('values.json')} --wait --timeout 3m ${options}`
  await untilWebhookAnswers()
}

export const untilWebhookAnswers = () => waitFor('the webhook', webhookAnswers)

/** Ready replicas are not enough: the Service's route and the API server's trust in the certificate come later. */
async function webhookAnswers() {
  const { stderr } = await run({ reject: false })`${inLab('exec')} kubectl run probe --namespace default --image none
    --labels seatkeeper.dev/enabled=true --dry-run=server`
  return stderr.includes('Seatkeeper did not inject this pod')
}
