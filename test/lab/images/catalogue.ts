import { join } from 'node:path'
import { ROOT } from '../places.ts'

export interface Image {
  name: string
  /** The directory with the Dockerfile. */
  context: string
  /** For each base-image argument of the Dockerfile, what stands in for it where there is no registry. */
  bases: Record<string, 'node' | 'npm' | 'java' | 'python'>
  /** Run `mvn package` first. */
  maven?: boolean
  /** Install requirements.txt into `target` first. */
  pip?: boolean
}

export const IMAGES = {
  seatkeeper: { name: 'seatkeeper', context: ROOT, bases: { BUILD_IMAGE: 'npm', RUNTIME_IMAGE: 'node' } },
  kafkajs: { name: 'kafkajs-consumer', context: join(ROOT, 'examples/kafkajs'), bases: { BASE_IMAGE: 'npm' } },
  java: { name: 'java-consumer', context: join(ROOT, 'examples/java'), bases: { BASE_IMAGE: 'java' }, maven: true },
  streams: {
    name: 'streams-counter',
    context: join(ROOT, 'examples/streams'),
    bases: { BASE_IMAGE: 'java' },
    maven: true,
  },
  spring: {
    name: 'spring-boot-consumer',
    context: join(ROOT, 'examples/spring-boot'),
    bases: { BASE_IMAGE: 'java' },
    maven: true,
  },
} satisfies Record<string, Image>

/** Loaded only when a benchmark or the demo asks for them. */
export const MORE_IMAGES = {
  kafka: { name: 'kafka', context: join(ROOT, 'test/demo/kafka'), bases: { BASE_IMAGE: 'java' }, maven: true },
  librdkafka: {
    name: 'librdkafka-consumer',
    context: join(ROOT, 'test/bench/librdkafka'),
    bases: { BASE_IMAGE: 'python' },
    pip: true,
  },
} satisfies Record<string, Image>

export const tagOf = ({ name }: { name: string }) => `localhost/${name}:lab`
