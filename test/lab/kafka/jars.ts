import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { execa } from 'execa'

export const KAFKA_VERSION = process.env.SEATKEEPER_KAFKA_VERSION ?? '4.4.0'

/** The older release that `make test` runs too. */
export const OLDER_KAFKA = process.env.SEATKEEPER_KAFKA_VERSION ?? '3.9.1'

export const isKafkaSince = (release: string, version = KAFKA_VERSION) =>
  version.localeCompare(release, 'en', { numeric: true }) >= 0

/** A quick start and little CPU matter more here than peak speed. */
export const JVM_FLAGS = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-Xshare:auto', '-XX:-UsePerfData']

const CACHE = join(homedir(), '.cache', 'seatkeeper', 'jars')
const LOGGING = ['org.slf4j:slf4j-api:1.7.36', 'org.slf4j:slf4j-simple:1.7.36']

/** The broker, the Java client and a logger that writes to stderr. */
export function kafkaClasspath(version = KAFKA_VERSION) {
  // Older releases leave it to their distribution to bring these.
  const more = isKafkaSince('4.0', version) ? [] : ['org.slf4j:log4j-over-slf4j:1.7.36']
  return mavenClasspath([...LOGGING, ...more, `org.apache.kafka:kafka_2.13:${version}`])
}

/** Resolves `group:artifact:version` coordinates with their dependencies, once. Several processes may ask at once. */
export async function mavenClasspath(coordinates: string[]) {
  await ensureJava()
  const jars = join(CACHE, createHash('sha256').update(coordinates.join()).digest('hex').slice(0, 16))
  if (!existsSync(jars)) await download(coordinates, jars)
  return join(jars, '*')
}

async function download(coordinates: string[], jars: string) {
  console.error(`Fetching ${coordinates.at(-1)} with Maven`)
  await mkdir(CACHE, { recursive: true })
  const scratch = await mkdtemp(join(CACHE, 'partial-'))
  try {
    await writeFile(join(scratch, 'pom.xml'), pom(coordinates))
    const goal = 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies'
    // Maven's local repository is not safe for two writers, so each download has its own.
    await execa('mvn', ['-B', '-q', `-Dmaven.repo.local=${scratch}/repository`, goal, '-DoutputDirectory=jars'], {
      cwd: scratch,
      env: { MAVEN_OPTS: [process.env.MAVEN_OPTS ?? '', ...JVM_FLAGS].join(' ') },
    })
    await rename(join(scratch, 'jars'), jars).catch((error) => {
      if (!existsSync(jars)) throw error
    })
  } finally {
    await rm(scratch, { recursive: true, force: true })
  }
}

function pom(coordinates: string[]) {
  const dependencies = coordinates.map((coordinate) => {
    const [group, artifact, version] = coordinate.split(':')
    return `<dependency><groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version></dependency>`
  })
  return `<project><modelVersion>4.0.0</modelVersion><groupId>lab</groupId><artifactId>lab</artifactId><version>1</version>
<dependencies>${dependencies.join('\n')}</dependencies></project>`
}

let javaChecked: Promise<void> | undefined

/** Installs a JDK and Maven where apt can, and otherwise says what is missing. */
export function ensureJava() {
  javaChecked ??= (async () => {
    if (await hasJava()) return
    if (process.getuid?.() === 0 && (await onPath('apt-get'))) {
      console.error('Installing a JDK and Maven with apt')
      const apt = execa({ env: { DEBIAN_FRONTEND: 'noninteractive' } })
      await apt`apt-get update -qq`
      await apt`apt-get -o DPkg::Lock::Timeout=600 install -qq --no-install-recommends default-jdk-headless maven`
      if (await hasJava()) return
    }
    throw new Error('Apache Kafka needs a JDK, version 17 or later, and Maven. Put java, javac and mvn on the PATH.')
  })()
  return javaChecked
}

export async function hasJava() {
  if (!(await onPath('javac')) || !(await onPath('mvn'))) return false
  const { stderr } = await execa({ reject: false })`java -version`
  return Number(/version "(\d+)/.exec(stderr ?? '')?.[1]) >= 17
}

async function onPath(program: string) {
  return !(await execa('sh', ['-c', `command -v ${program}`], { reject: false })).failed
}
