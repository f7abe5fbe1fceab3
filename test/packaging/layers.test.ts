import { cpSync, mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { scratch } from '../support/scratch.ts'

test('the linter keeps the folders in one order, at every depth, and none may import the tests', async () => {
  const { stdout: files } = await execa`git ls-files */*.ts :!test :!examples`
  const directories = [...new Set(files.split('\n').map(dirname))]
  const topOf = (path: string) => path.split('/')[0]!
  const folders = [...new Set(directories.map(topOf))]
  const cwd = scratch()
  cpSync('biome.json', join(cwd, 'biome.json'))
  const probes = directories.flatMap((directory) =>
    [...folders, 'test']
      .filter((to) => to !== topOf(directory))
      .map((to) => {
        const file = `${directory}/imports-${to}.ts`
        mkdirSync(join(cwd, directory), { recursive: true })
        writeFileSync(join(cwd, file), `import '${relative(directory, to)}/any.ts'\n`)
        return { file, from: topOf(directory), to }
      }),
  )

  const lint = ['lint', '--vcs-enabled=false', '--reporter=github', '--max-diagnostics=none']
  const { stdout } = await execa(resolve('node_modules/.bin/biome'), lint, { cwd, reject: false })
  const refused = stdout.split('\n').filter((line) => line.includes('noRestrictedImports'))
  const allowed = probes.filter(({ file }) => !refused.some((line) => line.includes(`${file},`)))

  // What is left after taking away, again and again, the folders that may import none of the others.
  let unordered = folders
  for (const _ of folders)
    unordered = unordered.filter((name) => allowed.some(({ from, to }) => from === name && unordered.includes(to)))
  expect(unordered).toEqual([])
  expect(allowed.filter(({ to }) => to === 'test')).toEqual([])
  expect(new Set(allowed.filter(({ from }) => from === 'kafka').map(({ to }) => to))).toEqual(new Set(['protocol']))
})
