/** What `init` tells the person beside the resource. */
export class Advice {
  /** What it found, the value, and where. */
  readonly found: [what: string, value: string, where: string][] = []
  /** Changes to the workload without which the resource does not work. */
  readonly steps: string[] = []
  /** What it assumed. */
  readonly doubts: string[] = []
  /** What must be given by flag. While there is one, no resource is printed. */
  readonly questions: string[] = []
}

/** From the command line. Each overrules what is found. */
export interface Choices {
  namespace?: string
  container?: string
  group?: string
  brokers?: string[]
  brokersVariable?: string
  secret?: string
  saslMechanism?: string
  mode?: 'Env' | 'Proxy'
  instanceIdTemplate?: string
}
