import type { Command } from 'commander'
import { counted } from '../../seats/model/counted.ts'
import { addOnCallOptions, type OnCallOptions, request } from '../on-call.ts'

const forget = (name: string, options: OnCallOptions): Promise<void> =>
  request(name, options, 'forget discards the measured restarts', ({ sizing }) => ({
    question: `forget ${counted(sizing.samplesMs.length, 'measured restart')}? Pods that start afterwards get the initial session timeout.`,
    order: { action: 'ForgetRestarts' },
  }))

export function define(command: Command): void {
  command
    .description('Forgets the measured restarts, as after an incident in which pods were slow to start.')
    .argument('<name>', 'the ConsumerGroup')
    .action(forget)
  addOnCallOptions(command)
}
