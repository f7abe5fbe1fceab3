// The lab's side of kind, with scripts in place of Docker and kind.
import { cpSync, existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { scratch } from '../../support/scratch.ts'

const DOCKER = `case $1 in
  ps) read -r id <"$HOME/cluster"; echo $id;;
  network) echo '[{"IPAM": {"Config": [{"Gateway": "172.18.0.1"}]}}]';;
esac`
const KIND = 'echo $1 >>"$HOME/calls"; [ $1 = delete ] || echo ours >"$HOME/cluster"'

/** A checkout of its own, on a machine with just these programs. */
function machine(programs: Record<string, string>) {
  const home = scratch()
  cpSync('test/lab', join(home, 'test/lab'), { recursive: true })
  for (const path of ['package.json', 'node_modules', 'test/support']) symlinkSync(resolve(path), join(home, path))
  symlinkSync('/bin/sh', join(home, 'sh'))
  const write = (name: string, text: string) => writeFileSync(join(home, name), text, { mode: 0o755 })
  for (const [name, script] of Object.entries(programs)) write(name, `#!/bin/sh\n${script}\n`)
  write('cluster', '')
  const run = execa({ cwd: home, env: { HOME: home, PATH: home }, reject: false })
  const imports = `const { kind } = await import('./test/lab/clusters/kind.ts'), lab = await import('./test/lab/lab.ts')
    fs.mkdirSync('.lab', { recursive: true })`
  return {
    write,
    lab: (script: string) =>
      run`${process.execPath} --import tsx --eval ${`(async () => { ${imports}; ${script} })()`}`,
    calls: () => (existsSync(join(home, 'calls')) ? readFileSync(join(home, 'calls'), 'utf8').trim().split('\n') : []),
  }
}

const TOOLS = { docker: DOCKER, kind: KIND, kubectl: '', helm: '' }

test('with kind, kubectl and helm on the PATH, a cluster comes and goes without micromamba', async () => {
  const { lab, calls } = machine(TOOLS)
  expect(await lab('await lab.check(); await kind.prepare(); await kind.up(); await kind.down()')).toMatchObject({
    exitCode: 0,
  })
  expect(calls()).toEqual(['create', 'delete'])
})

test("someone else's cluster of the same name is refused and left alone, also after ours has gone", async () => {
  const { lab, write, calls } = machine(TOOLS)
  await lab('await kind.up()')
  write('cluster', 'theirs\n')
  const { stderr } = await lab(
    "fs.writeFileSync('.lab/cluster', 'kind'); await lab.down(); await lab.up({ images: [] })",
  )
  expect([stderr, calls()]).toEqual([expect.stringContaining('is not this lab'), ['create']])
})

test('one check names all that is missing, each with its command', async () => {
  const { stderr } = await machine({ kubectl: '' }).lab("await lab.check('java', 'go')")
  const named = [...stderr.matchAll(/^ {2}(a running Docker|kind|kubectl|Helm|a JDK|Go)\b.*: \w+ .*install/gm)]
  expect(named.map(([, what]) => what)).toEqual(['a running Docker', 'kind', 'Helm', 'a JDK', 'Go'])
})
