// Bundles the CLI with its dependencies. Each command becomes its own chunk, so the sidecar never loads the
// Kubernetes library.
import { rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { build } from 'esbuild'
import { noticesFor } from './notices.js'

/** The Kubernetes library does not say that its modules have no side effects, so all its thousand models would load. */
const dropUnusedModules = {
  name: 'drop-unused-modules',
  setup({ onResolve }) {
    onResolve({ filter: /^\.\.?\/.*\.js$/ }, ({ path, resolveDir }) =>
      resolveDir.includes(join('@kubernetes', 'client-node'))
        ? { path: join(resolveDir, path), sideEffects: false }
        : undefined,
    )
  },
}

await rm('dist', { recursive: true, force: true })
const { metafile } = await build({
  entryPoints: { seatkeeper: 'cli/main.ts' },
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  platform: 'node',
  format: 'esm',
  target: 'node20.19',
  // Bundled CommonJS libraries still call require() for Node's own modules.
  banner: {
    js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
  },
  plugins: [dropUnusedModules],
  // V8 keeps the source in memory, at two bytes a character if a comment is not ASCII. Names stay, for stack traces.
  minifyWhitespace: true,
  lineLimit: 200,
  legalComments: 'external',
  metafile: true,
  logLevel: 'warning',
})
await writeFile('dist/THIRD-PARTY-NOTICES.txt', noticesFor(metafile))
