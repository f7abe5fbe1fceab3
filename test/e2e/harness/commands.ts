import { execa } from 'execa'
import { inLab, ROOT } from '../../lab/places.ts'
import { cli } from '../../support/cli.ts'

/** The built command line. An exit code other than 0 is a result, and does not throw. */
export const seatkeeper = (...args: string[]) => execa('node', [cli, ...args], { reject: false, all: true })

/** Runs a command with these objects on its standard input. */
export const withObjects = (...items: unknown[]) =>
  execa({ input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) })

export const install = (tool: 'lua' | 'prometheus' | 'older-kafka') =>
  execa({ cwd: ROOT })`${inLab('outside')} node --import tsx test/support/install-tools.ts ${tool}`

/** The command of the matrix's librdkafka client. Building it takes the network, which the lab does not have. */
export async function librdkafka(): Promise<string[]> {
  const script =
    "import('./test/matrix/clients/build.ts').then((all) => all.librdkafka()).then(JSON.stringify).then(console.log)"
  return JSON.parse((await execa({ cwd: ROOT })`${inLab('outside')} node --import tsx --eval ${script}`).stdout)
}
