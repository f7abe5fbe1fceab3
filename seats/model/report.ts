/** One instance id of a pod, as its sidecar sees it. */
export interface SlotReport {
  groupId: string
  instanceId: string
  /** Empty while a first join is unanswered. */
  memberId: string
  /**
   * Connected: the consumer's connection to its coordinator is open.
   * Disconnected: it closed with no leave. A broker's restart does that too, so it proves nothing alone.
   * Left: the consumer said that it leaves, the sidecar held that back, and none has joined in the slot since.
   * Fenced: the broker said that another member has the id.
   */
  state: 'Connected' | 'Disconnected' | 'Left' | 'Fenced'
}

/** What a sidecar knows of its pod. After its restart, slots that it has not seen again are missing. */
export interface Report {
  terminating: boolean
  slots: SlotReport[]
}
