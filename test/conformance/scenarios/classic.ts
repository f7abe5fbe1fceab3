import { expect } from 'vitest'
import { ClassicMember, dynamicPair, form, joinAll, rebalance, staticMember } from '../classic-member.ts'
import type { Scenarios } from '../scenario.ts'

export const classic: Scenarios = {
  async 'a dynamic member is first given an id, and the group stays empty until it uses it'(s) {
    const a = new ClassicMember(s, 'a')
    await a.introduce()
    // Kafka answers before it has committed the new group, and describes only what is committed.
    await s.until(async () => (await s.state()) !== 'Dead')
    expect(await s.state()).toBe('Empty')
    expect(await a.join()).toMatchObject({ generationId: 1, leads: true })
    expect(await s.state()).toBe('CompletingRebalance')
    await a.sync()
    expect(await s.state()).toBe('Stable')
  },
  async 'every version of JoinGroup forms a group'(s) {
    for (let version = 0; version <= 9; version++) {
      const [a] = await form(s, new ClassicMember(s, `v${version}`, { version }))
      expect(a.generation).toBe(2 * version + 1)
      await s.remove(a)
    }
  },
  async 'a newcomer starts a rebalance, which the others learn of by heartbeat'(s) {
    const [a, b] = await dynamicPair(s)
    const c = await s.park(staticMember(s, 'c').join())
    expect([await a.heartbeat(), await b.sync()]).toEqual(['REBALANCE_IN_PROGRESS', 'REBALANCE_IN_PROGRESS'])
    expect(await s.state()).toBe('PreparingRebalance')
    await joinAll(s, a, b)
    expect(await c.answer).toMatchObject({ generationId: 3, leads: false, members: [] })
  },
  async "a follower's sync waits for the leader's"(s) {
    const [a, b] = await dynamicPair(s)
    await joinAll(s, a, b)
    const waiting = await s.park(b.sync())
    expect(await b.heartbeat()).toBe('NONE')
    await a.sync()
    expect([await waiting.answer, b.partitions]).toEqual(['NONE', [1, 3, 5]])
  },
  async 'a newcomer voids a generation that has no assignment yet'(s) {
    const [a, b] = await dynamicPair(s)
    await joinAll(s, a, b)
    const waiting = await s.park(b.sync())
    await s.park(staticMember(s, 'c').join())
    expect(await waiting.answer).toBe('REBALANCE_IN_PROGRESS')
    await s.describe()
  },
  async 'a member that the leader leaves out gets an empty assignment'(s) {
    const [a, b] = await dynamicPair(s)
    await joinAll(s, a, b)
    await a.sync({ assignments: [] })
    expect(await b.sync()).toBe('NONE')
    expect((await s.describe()).members.map(({ memberAssignment }) => memberAssignment.length)).toEqual([0, 0])
  },
  async 'a follower that joins again unchanged causes no rebalance, and a leader does'(s) {
    const [a, b] = await dynamicPair(s)
    expect(await b.join()).toMatchObject({ generationId: 2 })
    await s.park(a.join())
    expect(await s.state()).toBe('PreparingRebalance')
  },
  async 'a follower that joins again with other bytes causes a rebalance, as cooperative members need'(s) {
    const [a, b] = await dynamicPair(s)
    b.traits.topics = ['six', 'twelve']
    await rebalance(s, b, a)
    expect(b.generation).toBe(3)
  },
  async 'a leader that repeats its join before it syncs gets the same generation'(s) {
    const [a, b] = await dynamicPair(s)
    await joinAll(s, a, b)
    expect(await a.join()).toMatchObject({ generationId: 3, members: [{}, {}] })
  },
  async 'an id that was given out and not used holds up the join phase until it leaves'(s) {
    const [a] = await form(s, new ClassicMember(s, 'a'))
    const b = new ClassicMember(s, 'b')
    await b.introduce()
    const waiting = await s.park(a.join())
    expect(await s.remove(b)).toEqual(['NONE'])
    expect(await waiting.answer).toMatchObject({ generationId: 2, members: [{}] })
  },
  async 'the assignor is elected by majority among those that all support'(s) {
    const offers = [
      ['range', 'sticky'],
      ['own', 'sticky', 'range'],
      ['sticky', 'range'],
    ]
    await form(s, ...offers.map((assignors, i) => new ClassicMember(s, `m${i}`, { assignors })))
    expect((await s.describe()).protocolData).toBe('sticky')
  },
  async 'a tied vote between the usual assignors goes the same way'(s) {
    const names = ['range', 'roundrobin', 'sticky', 'cooperative-sticky']
    const [a, b] = await dynamicPair(s, { assignors: names }, { assignors: names })
    for (const [i, first] of names.entries()) {
      for (const second of names.slice(i + 1)) {
        a.traits.assignors = [first, second, ...names.filter((name) => ![first, second].includes(name))]
        b.traits.assignors = [second, first, ...a.traits.assignors.slice(2)]
        await rebalance(s, a, b)
        expect([first, second]).toContain((await s.describe()).protocolData)
      }
    }
  },
  async 'a member with no assignor in common, or of another type, is refused'(s) {
    const [a] = await dynamicPair(s)
    const c = new ClassicMember(s, 'c', { assignors: ['sticky'] })
    expect((await c.join()).error).toBe('INCONSISTENT_GROUP_PROTOCOL')
    expect((await a.join({ protocolType: 'connect' })).error).toBe('INCONSISTENT_GROUP_PROTOCOL')
    expect(await s.state()).toBe('Stable')
  },
  async 'a first member must name a type and an assignor'(s) {
    const a = staticMember(s, 'a')
    expect((await a.join({ protocols: [] })).error).toBe('INCONSISTENT_GROUP_PROTOCOL')
    expect((await a.join({ protocolType: '' })).error).toBe('INCONSISTENT_GROUP_PROTOCOL')
    await s.describe()
  },
  async 'a session timeout outside the bounds is refused, not clamped'(s) {
    const a = staticMember(s, 'a')
    for (const sessionTimeoutMs of [499, 1_800_001]) {
      expect((await a.join({ sessionTimeoutMs })).error).toBe('INVALID_SESSION_TIMEOUT')
    }
    expect((await a.join({ sessionTimeoutMs: 1_800_000 })).error).toBe('NONE')
  },
  async 'an empty group id is refused'(s) {
    const [a, nameless] = [staticMember(s, 'a'), { groupId: '' }]
    const errors = [(await a.join(nameless)).error, await a.sync(nameless), await a.heartbeat(nameless)]
    expect(errors).toEqual(Array(3).fill('INVALID_GROUP_ID'))
  },
  async 'a group that does not exist knows no member'(s) {
    const a = new ClassicMember(s, 'a')
    a.memberId = 'unknown'
    expect([(await a.join()).error, await a.sync(), await a.heartbeat()]).toEqual(Array(3).fill('UNKNOWN_MEMBER_ID'))
    expect(await s.state()).toBe('Dead')
  },
  async 'a wrong generation is refused on heartbeat, sync and commit'(s) {
    const [a] = await dynamicPair(s)
    for (const generation of [1, 3]) {
      a.generation = generation
      expect([await a.heartbeat(), await a.sync(), await a.commit()]).toEqual(Array(3).fill('ILLEGAL_GENERATION'))
    }
  },
  async 'SyncGroup 5 must name the protocol, and name it rightly'(s) {
    const [a] = await dynamicPair(s)
    expect(await a.sync({}, 5)).toBe('INCONSISTENT_GROUP_PROTOCOL')
    expect(await a.sync({ protocolType: 'consumer', protocolName: 'sticky' }, 5)).toBe('INCONSISTENT_GROUP_PROTOCOL')
    expect(await a.sync({ protocolType: 'consumer', protocolName: 'range' }, 5)).toBe('NONE')
  },
  async 'one restart among 6 dynamic members on 12 partitions costs 2 rebalances'(s) {
    const members = await form(s, ...[...'abcdef'].map((name) => new ClassicMember(s, name, { topics: ['twelve'] })))
    const [others, last] = [members.slice(0, 5), members[5]!]
    await s.remove(last)
    await rebalance(s, ...others)
    const next = last.successor()
    await rebalance(s, next, ...others)
    expect(next.generation - last.generation).toBe(2)
  },
}
