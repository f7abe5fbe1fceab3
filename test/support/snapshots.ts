import { specSchema } from '../../seats/model/resource.ts'

export const now = Date.parse('2026-03-01T12:00:00Z')
export const secondsAgo = (seconds) => new Date(now - seconds * 1000).toISOString()

export const conditions = (holding, reason = 'Seated', message = 'Every pod has its seat.') =>
  ['Ready', 'Reconciling', 'Stalled'].map((type) => ({
    type,
    status: type === holding ? 'True' : 'False',
    reason,
    message,
    lastTransitionTime: secondsAgo(600),
    observedGeneration: 1,
  }))

/** What the command line sees of a healthy group of three pods. `changes` replaces fields of its status. */
export function snapshot(changes = {}): any {
  const ordinals = [0, 1, 2]
  return {
    now,
    pods: ordinals.map((n) => ({
      name: `payments-${n}`,
      namespace: 'shop',
      uid: `first-${n}-rest-of-uid`,
      createdAt: now - 600_000,
      ready: true,
    })),
    object: {
      metadata: { name: 'payments', namespace: 'shop', uid: 'group', generation: 1 },
      spec: specSchema.parse({
        groupId: 'payments',
        statefulSets: ['payments'],
        kafka: { bootstrapServers: ['kafka:9092'] },
      }),
      status: {
        observedGeneration: 1,
        conditions: conditions('Ready'),
        diagnoses: [],
        seated: '3/3',
        sessionTimeoutMs: 45_000,
        effectiveSessionTimeoutMs: 60_000,
        sizing: { samplesMs: [] },
        rebalances: 4,
        rebalancesExact: true,
        recentRebalances: [],
        group: {
          kafkaClusterId: 'kafka',
          protocol: 'Classic',
          state: 'Stable',
          generation: 4,
          members: 3,
          foreignMembers: 0,
          dynamicMembers: 0,
        },
        seats: ordinals.map((n) => ({
          pod: `payments-${n}`,
          instanceId: `east.shop.payments.${n}`,
          state: 'Seated',
          partitions: `orders:${n}`,
          sessionTimeoutMs: 60_000,
          podUid: `first-${n}`,
          joins: [{ at: secondsAgo(600), members: [`old-${n}`] }],
        })),
        ...changes,
      },
    },
  }
}
