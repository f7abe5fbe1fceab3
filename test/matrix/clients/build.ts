import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { cp, mkdir, mkdtemp, readdir, readFile, rename, rm } from 'node:fs/promises'
import { homedir } from 'node:os'
import { join, relative } from 'node:path'
import { fileURLToPath } from 'node:url'
import { execa } from 'execa'
import { ensureJava, JVM_FLAGS, mavenClasspath } from '../../lab/kafka/index.ts'

/** A program and its first arguments. The verb and its properties follow: see README.md. */
export type Command = string[]

const CACHE = join(homedir(), '.cache/seatkeeper/clients')
// Maven's local repository is not safe for two writers, so each build has its own.
const MAVEN = ['mvn', '--batch-mode', '--quiet', '-Dmaven.repo.local=.m2']
const JAVA = ['java', ...JVM_FLAGS, '-Xmx256m']

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url))

async function digest(directory: string) {
  const entries = await readdir(directory, { recursive: true, withFileTypes: true })
  const files = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name))
  const hash = createHash('sha256')
  for (const file of files.sort()) hash.update(relative(directory, file)).update(await readFile(file))
  return hash.digest('hex').slice(0, 12)
}

/** Builds a copy of the sources once per content. The rename lets several test runs share the cache. */
async function built(name: string, sources: Record<string, string>, [program, ...args]: Command) {
  await mkdir(CACHE, { recursive: true })
  const draft = await mkdtemp(join(CACHE, 'draft-'))
  try {
    for (const [from, to] of Object.entries(sources)) await cp(here(from), join(draft, to), { recursive: true })
    const directory = join(CACHE, `${name}-${await digest(draft)}`)
    if (existsSync(directory)) return directory
    await execa(program!, args, { cwd: draft, env: { MAVEN_OPTS: [process.env.MAVEN_OPTS, ...JVM_FLAGS].join(' ') } })
    await rm(join(draft, '.m2'), { recursive: true, force: true })
    await rename(draft, directory).catch((error) => {
      if (error.code !== 'ENOTEMPTY') throw error
    })
    return directory
  } finally {
    await rm(draft, { recursive: true, force: true })
  }
}

async function javaWith(libraries?: string): Promise<Command> {
  await ensureJava()
  const goals = ['package', 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies']
  const directory = await built('java', { java: '.' }, [...MAVEN, ...goals])
  const classpath = `${directory}/target/clients.jar:${libraries ?? `${directory}/target/dependency/*`}`
  return [...JAVA, '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn', '-cp', classpath, 'Client']
}

/** The Java client and Kafka Streams. */
export const java = () => javaWith()

/** The same program on a client that never returns to its bootstrap address by default. It can only `consume`. */
export const java3 = async () =>
  javaWith(await mavenClasspath(['org.slf4j:slf4j-simple:1.7.36', 'org.apache.kafka:kafka-clients:3.9.1']))

/** The `target` directory of examples/spring-boot, built with the classes of spring/. */
async function springBootTarget() {
  await ensureJava()
  const sources = {
    '../../../examples/spring-boot/pom.xml': 'pom.xml',
    '../../../examples/spring-boot/src': 'src',
    spring: 'src/main/java/dev/seatkeeper/example',
  }
  return join(await built('spring-boot', sources, [...MAVEN, 'package']), 'target')
}

export async function springBoot(): Promise<Command> {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: Spring resolves these
  const names = ['-DKAFKA_GROUP_ID=${GROUP}', '-DTOPICS=${TOPIC}']
  return [...JAVA, ...names, '-jar', join(await springBootTarget(), 'app.jar')]
}

async function python(sources: string, library: string, version: string): Promise<Command> {
  // Python looks for modules beside the script.
  const install = ['python3', '-m', 'pip', 'install', '--only-binary=:all:', '--target=.', `${library}==${version}`]
  return ['python3', '-u', join(await built(`${sources}-${version}`, { [sources]: '.' }, install), 'client.py')]
}

export const librdkafka = () => python('librdkafka', 'confluent-kafka', '2.16.2')

export const oldLibrdkafka = () => python('librdkafka', 'confluent-kafka', '2.8.2')

export const kafkaPython = () => python('kafka-python', 'kafka-python', '3.0.13')

async function go(name: string): Promise<Command> {
  return [join(await built(name, { [name]: '.' }, ['go', 'build', '-buildvcs=false', '-o', 'client']), 'client')]
}

export const kafkaGo = () => go('kafka-go')

export const franzGo = () => go('franz-go')

export const sarama = () => go('sarama')

export const kafkajs = async (): Promise<Command> => [process.execPath, here('node/kafkajs.js')]

/** Its dependencies ask for Node 22, so it is kept out of the project's own. */
export async function platformatic(): Promise<Command> {
  const directory = await built('platformatic', { platformatic: '.' }, ['npm', 'ci', '--ignore-scripts', '--no-audit'])
  return [process.execPath, join(directory, 'client.js')]
}
