import { existsSync } from 'node:fs'
import { mkdir, rename, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { execa } from 'execa'
import { IMAGES } from '../lab/images/catalogue.ts'
import { CACHE, ROOT } from '../lab/places.ts'

/** The commit to upgrade from. By default the first whose stored resources must still open. */
export const FROM = process.env.FROM || '3dbbd8b'

/** That commit's sources, as an image to build. */
export async function earlierRelease() {
  const { stdout: commit } = await execa({ cwd: ROOT })`git rev-parse --verify ${FROM}^{commit}`
  const context = join(CACHE, `source-${commit}`)
  if (!existsSync(context)) {
    const draft = `${context}.draft`
    await rm(draft, { recursive: true, force: true })
    await mkdir(draft, { recursive: true })
    await execa({ cwd: ROOT, buffer: false })`git archive ${commit}`.pipe`tar --extract --directory ${draft}`
    await rename(draft, context)
  }
  return { ...IMAGES.seatkeeper, name: 'seatkeeper-earlier', context }
}
