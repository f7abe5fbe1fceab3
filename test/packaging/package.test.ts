import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import manifest from '../../package.json' with { type: 'json' }
import { scratch } from '../support/scratch.ts'

const AS_OLDEST_NODE = `Object.defineProperty(process, 'version', { value: 'v${manifest.engines.node.slice(2)}.0' })`

/** The working tree without what git ignores. Packing rebuilds dist/, which other tests are running. */
async function copyOfSource() {
  const directory = scratch()
  const { stdout } = await execa`git ls-files -z --cached --others --exclude-standard`
  for (const file of stdout.split('\0').filter(existsSync)) cpSync(file, join(directory, file))
  return directory
}

async function installAndRun(source: string) {
  const cwd = scratch()
  const run = execa({ cwd })
  writeFileSync(join(cwd, 'package.json'), '{}')
  await run`npm install --prefer-offline --no-audit --no-fund ${source}`
  const bin = (name) => join(cwd, 'node_modules', '.bin', name)
  expect((await run`${bin('kubectl-seatkeeper')} --version`).stdout).toBe(manifest.version)
  const { stdout: help } = await run`${bin('seatkeeper')} --help`
  // Each command is a chunk of its own, so each is loaded once.
  const commands = readdirSync('cli/commands').map((file) => file.replace('.ts', ''))
  for (const command of commands) {
    expect(help).toContain(command)
    expect((await run`${bin('seatkeeper')} ${command} --help`).stdout).toContain(`Usage: seatkeeper ${command}`)
  }
  return join(cwd, 'node_modules')
}

test("npm pack's tarball runs by itself, and carries the licences of what it bundles", async () => {
  const cwd = await copyOfSource()
  symlinkSync(resolve('node_modules'), join(cwd, 'node_modules'))
  await execa({ cwd })`npm pack`
  const modules = await installAndRun(join(cwd, `seatkeeper-${manifest.version}.tgz`))
  expect(readdirSync(modules).filter((name) => !name.startsWith('.'))).toEqual(['seatkeeper'])
  expect(readdirSync(join(modules, 'seatkeeper'))).toContain('LICENSE')
  const notices = readFileSync(join(modules, 'seatkeeper/dist/THIRD-PARTY-NOTICES.txt'), 'utf8')
  for (const name of ['commander', 'zod', 'node-fetch', '@kubernetes/client-node'])
    expect(notices).toContain(`\n${name} `)
  expect(notices).toContain(readFileSync('node_modules/commander/LICENSE', 'utf8').trim())
  expect(notices).not.toContain('\nvitest ')
})

test('a git URL builds and runs', async () => {
  const cwd = await copyOfSource()
  const git = execa({ cwd })
  await git`git init --quiet`
  await git`git add --all`
  await git`git -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit --message=test`
  await installAndRun(`git+file://${cwd}`)
})

test('every dependency admits the oldest Node that we do, so that installing prints no engine warning', async () => {
  const cwd = scratch()
  for (const file of ['package.json', 'package-lock.json']) cpSync(file, join(cwd, file))
  const npm = execa({
    cwd,
    env: { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(AS_OLDEST_NODE)}` },
  })
  expect((await npm`npm ci --dry-run --ignore-scripts --offline`).stderr).not.toContain('EBADENGINE')
})
