// Base images made from programs on this machine, for where there is no registry to pull from.
import { cp, mkdir, symlink } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { run } from '../shell.ts'
import { fromConda } from '../tools.ts'

export interface Base {
  from?: string
  fill(root: string): Promise<unknown>
  instructions?: string
}

const copy = (from: string, to: string) => cp(from, to, { dereference: true })
const which = async (program: string) => (await run`which ${program}`).stdout

async function librariesOf(program: string) {
  return (await run`ldd ${program}`).stdout.match(/\/\S+(?= \(0x)/g) ?? []
}

async function addLibraries(root: string, program: string) {
  for (const library of await librariesOf(program)) await copy(library, join(root, library))
}

async function addProgram(root: string, name: string, ...paths: string[]) {
  for (const path of paths) await copy(await which(name), join(root, path))
  await addLibraries(root, await which(name))
}

const nodePrefix = () => fromConda(['nodejs=24'])

export const BASES: Record<string, Base> = {
  pause: {
    fill: async (root) => copy(await which('catatonit'), join(root, 'pause')),
    instructions: 'ENTRYPOINT ["/pause", "-P"]',
  },

  /** Node alone, where the distroless image has it. */
  node: {
    async fill(root) {
      const prefix = await nodePrefix()
      await copy(join(prefix, 'bin/node'), join(root, 'nodejs/bin/node'))
      for (const library of await librariesOf(join(prefix, 'bin/node'))) {
        await copy(library, join(root, library.startsWith(prefix) ? `nodejs/lib/${basename(library)}` : library))
      }
    },
    instructions: 'ENV PATH=/nodejs/bin:/usr/bin:/bin',
  },

  npm: {
    from: 'node',
    async fill(root) {
      await cp(join(await nodePrefix(), 'lib/node_modules/npm'), join(root, 'nodejs/npm'), { recursive: true })
      await mkdir(join(root, 'nodejs/bin'))
      await symlink('../npm/bin/npm-cli.js', join(root, 'nodejs/bin/npm'))
      await addProgram(root, 'bash', 'bin/bash', 'bin/sh')
      await addProgram(root, 'env', 'usr/bin/env')
    },
  },

  python: {
    async fill(root) {
      const prefix = await fromConda(['python=3.13'])
      await copy(join(prefix, 'bin/python3'), join(root, 'python/bin/python3'))
      await cp(join(prefix, 'lib'), join(root, 'python/lib'), { recursive: true, verbatimSymlinks: true })
      const system = (await librariesOf(join(prefix, 'bin/python3'))).filter((library) => !library.startsWith(prefix))
      // Wheels take these for granted.
      const expected = ['librt.so.1', 'libz.so.1'].map((name) => join(dirname(system[0]!), name))
      for (const library of [...system, ...expected]) await copy(library, join(root, library))
    },
    instructions: 'ENV PATH=/python/bin',
  },

  java: {
    async fill(root) {
      const home = join(root, 'opt/java')
      const modules = 'java.desktop,java.instrument,java.management,java.naming,java.security.jgss,java.sql'
      await run`jlink --add-modules ${modules},jdk.crypto.ec,jdk.net,jdk.unsupported --no-header-files --no-man-pages --output ${home}`
      await run`${home}/bin/java -Xshare:dump`
      for (const part of ['server/libjvm.so', 'libzip.so', 'libnet.so']) {
        const outside = (await librariesOf(join(home, 'lib', part))).filter((library) => !library.startsWith(root))
        for (const library of outside) await copy(library, join(root, library))
      }
      await addProgram(root, 'bash', 'bin/bash', 'bin/sh')
      // RocksDB's native library takes these for granted.
      const system = dirname((await librariesOf(await which('bash')))[0]!)
      for (const name of [
        'libpthread.so.0',
        'librt.so.1',
        'libdl.so.2',
        'libm.so.6',
        'libstdc++.so.6',
        'libgcc_s.so.1',
      ])
        await copy(join(system, name), join(root, system, name))
    },
    instructions: 'ENV PATH=/opt/java/bin:/bin',
  },
}
