// Builds the earlier release's image and loads it into the lab. It runs outside the lab, where there is a network.
import { addImage } from '../lab/lab.ts'
import { asProgram } from '../lab/shell.ts'
import { earlierRelease } from './earlier.ts'

await asProgram(async () => addImage(await earlierRelease()))
