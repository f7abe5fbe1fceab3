import { z } from 'zod'

/** The command line sets it and takes it away again. No manifest has it, so no GitOps tool sees a difference. */
export const requestAnnotation = 'seatkeeper.dev/request'

const id = z.string().max(64)

const requestSchema = z.discriminatedUnion('action', [
  z.object({
    id,
    action: z.literal('Release'),
    pod: z.string().max(253),
    /** The ends of the member ids that the person saw, so that a late request cannot hit their successors. */
    members: z.array(z.string()),
    /** The person vouches that the process has stopped, where the operator cannot tell. */
    force: z.boolean(),
  }),
  z.object({ id, action: z.literal('ForgetRestarts') }),
])

/** What a person on call asks of the operator. It is carried out once. */
export type Request = z.output<typeof requestSchema>

export function parseRequest(text: string | undefined): Request | undefined {
  try {
    return text === undefined ? undefined : requestSchema.parse(JSON.parse(text))
  } catch {
    // With no id there is nothing to answer.
    return undefined
  }
}
