import type { Command, Report } from '../channel/messages.ts'
import type { GroupHost } from './groups/group.ts'
import type { Link } from './relay/link.ts'
import { Fetches } from './spares/fetches.ts'
import { Signal } from './spares/signal.ts'
import { Standby } from './spares/standby.ts'
import type { StandbyStore } from './spares/store.ts'

const longestHandoverMs = 10_000
/** The kubelet also runs the app's hook after a failed liveness probe. A deleted pod has heard of that by then. */
const deletionNewsMs = 2000
const mostOtherGroups = 3

/** All the groups that one sidecar manages. It has no sockets, so the simulator runs it too. */
export class Groups {
  readonly byId: ReadonlyMap<string, Standby>
  readonly fetches: Fetches
  readonly #pod: GroupHost
  readonly #changes = new Signal()
  readonly #others = new Set<string>()
  #links = 0

  constructor(
    ids: string[],
    roles: Record<string, Command['role']>,
    host: Omit<GroupHost, 'terminating' | 'appGone'>,
    store: StandbyStore,
  ) {
    let restored = false
    const changed = (): void => {
      if (!restored) return
      store.save(this.#all.flatMap((standby) => standby.snapshot() ?? []))
      this.#changes.fire()
      host.changed()
    }
    this.#pod = { ...host, changed, terminating: false, appGone: false }
    this.fetches = new Fetches(host.after, () => this.#all.some(({ active }) => active))
    const snapshots = store.load()
    const standbyOf = (groupId: string): Standby => {
      const role = (Object.hasOwn(roles, groupId) && roles[groupId]) || 'None'
      const first = {
        command: { groupId, epoch: 0, role, seat: role === 'None' ? host.instanceId : null },
        members: [],
      }
      return new Standby(this.#pod, this.fetches, snapshots.find((each) => each.command.groupId === groupId) ?? first)
    }
    this.byId = new Map(ids.map((id) => [id, standbyOf(id)]))
    restored = true
  }

  get #all(): Standby[] {
    return [...this.byId.values()]
  }

  get terminating(): boolean {
    return this.#pod.terminating
  }

  report(): Report {
    const standby = this.#all.flatMap((each) => each.report() ?? [])
    const slots = this.#all.flatMap((each) => each.slotReports())
    return {
      terminating: this.terminating,
      slots,
      ...(standby.length > 0 && { standby }),
      ...(this.#others.size > 0 && { otherGroups: [...this.#others] }),
    }
  }

  /** The app joins a group that is not managed. That tells the operator why a pod has no member. */
  joinedOther(groupId: string): void {
    if (this.#others.size === mostOtherGroups || this.#others.has(groupId)) return
    this.#others.add(groupId)
    this.#pod.changed()
  }

  obey(command: Command): void {
    this.byId.get(command.groupId)?.obey(command)
  }

  terminate(): void {
    if (this.terminating) return
    this.#pod.log.info('Terminating: every seat is kept from now on.', { event: 'terminating' })
    this.#pod.terminating = true
    this.#review()
  }

  /** Takes note of one of the app's connections. A process that dies closes them all at once. */
  opened(link: Link): void {
    this.#links++
    this.#pod.appGone = false
    link.onClose(() => {
      this.#pod.appGone = --this.#links === 0 && link.hungUp
      // The slots have yet to hear of this close.
      if (this.#pod.appGone) this.#pod.after(0, () => this.#review())
    })
  }

  /** Resolves once the app has no seat left to hand over, or the time is up. */
  async handedOver(withinMs: number): Promise<void> {
    const late = this.#changes.alarm(Math.min(withinMs || 0, longestHandoverMs), this.#pod.after)
    const overdue = this.#changes.alarm(deletionNewsMs, this.#pod.after)
    const mayWait = (): boolean => !late.rung && (this.terminating || !overdue.rung)
    while (mayWait() && this.#all.some(({ active, reading }) => active && reading)) await this.#changes.next()
    late.cancel()
    overdue.cancel()
  }

  #review(): void {
    for (const standby of this.#all) standby.review()
  }
}
