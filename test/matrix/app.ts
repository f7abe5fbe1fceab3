import type { Command } from './clients/build.ts'

/** A consumer program, and what its ConsumerGroup says about it. */
export interface App {
  /** `Off` runs it without Seatkeeper, to compare. */
  mode: 'Env' | 'Proxy' | 'Off'
  protocol?: 'Consumer'
  spares?: number
  preset?: 'SpringBoot'
  sessionTimeout?: { initial?: string; max?: string }
  /** The restarts that the operator has measured. */
  restartsMs?: number[]
  program: () => Promise<Command>
  /** By default `consume`. */
  args?: string[]
  env?: Record<string, string>
  /** Short names for what its first consumer subscribes to. By default `a`. */
  topics?: string[]
  /** What follows the pod's id in each of its members' ids. By default one member, with the bare id. */
  suffixes?: string[]
  /** It takes the instance id and the timeouts in Proxy mode too. Otherwise it is only told where the brokers are. */
  staticSettings?: true
  /** A second consumer: of the same topic, of another topic in the same group, or in a group of its own. */
  second?: 'SameTopic' | 'SameGroup' | { suffixes: string[]; undeclared?: true }
  /** Its leader deals out its own topics to every member, whatever they subscribe to. traps.test.ts shows that. */
  assignsLeadersTopics?: true
  /** It copies each record to an output topic, exactly once. */
  copies?: true
}

export interface Group {
  id: string
  topics: string[]
  suffixes: string[]
  /** Whether a ConsumerGroup names it. */
  declared: boolean
}

export const topicOf = (name: string, shortName: string) => `${name}-${shortName}`

const firstTopics = ({ topics = ['a'] }: App, name: string) => topics.map((topic) => topicOf(name, topic))

/** The groups that an app joins when it runs under `name`. */
export function groupsOf(app: App, name: string): Group[] {
  const { suffixes = [''], second } = app
  const first = { id: name, topics: firstTopics(app, name), suffixes, declared: true }
  const other = topicOf(name, 'second')
  if (!second || second === 'SameTopic') return [first]
  if (second === 'SameGroup') return [{ ...first, topics: [...first.topics, other] }]
  return [first, { id: other, topics: [other], suffixes: second.suffixes, declared: !second.undeclared }]
}

/** The variables that tell a program of clients/ about those groups. */
export function variablesOf(app: App, name: string) {
  const last = groupsOf(app, name).at(-1)!
  return {
    GROUP: name,
    TOPIC: firstTopics(app, name).join(),
    LATER_TOPIC: topicOf(name, 'later'),
    ...(app.second && { SECOND_GROUP: last.id, SECOND_TOPIC: last.topics.at(-1)! }),
    ...(app.copies && { OUTPUT_TOPIC: topicOf(name, 'output') }),
    ...app.env,
  }
}
