import { expect } from 'vitest'
import { subscription } from '../../../protocol/consumer-protocol.ts'
import { ClassicMember, form, joinAll, pair, rebalance, staticMember } from '../classic-member.ts'
import type { Scenarios } from '../scenario.ts'

export const staticMembers: Scenarios = {
  async 'a static member joins in one step, under an id made from its instance id'(s) {
    expect(await staticMember(s, 'a').join()).toMatchObject({ error: 'NONE', memberId: expect.stringMatching(/^a-/) })
  },
  async 'one restart among 6 static members on 12 partitions costs no rebalance and moves nothing'(s) {
    const members = await form(s, ...[...'abcdef'].map((name) => staticMember(s, name, { topics: ['twelve'] })))
    const next = members[5]!.successor()
    const joining = next.join()
    await s.settle()
    expect(await s.state()).toBe('Stable')
    expect((await joining).generationId).toBe(2)
    await next.sync()
    expect([members[5]!.partitions, next.partitions]).toEqual([
      [5, 11],
      [5, 11],
    ])
    for (const member of members.slice(0, 5)) expect(await member.heartbeat()).toBe('NONE')
  },
  async 'a restarted leader is told to skip the assignment'(s) {
    const [a] = await pair(s)
    const next = a.successor()
    expect(await next.join()).toMatchObject({ generationId: 2, leads: true, skipAssignment: true, members: [{}, {}] })
    await next.sync({ assignments: [] })
    expect(next.partitions).toEqual(a.partitions)
  },
  async 'a restarted leader that is too old to skip is told that its predecessor leads'(s) {
    const [a] = await pair(s)
    const next = a.successor({ version: 5 })
    expect(await next.join()).toMatchObject({ leader: a.memberId, members: [] })
    await s.park(next.join())
  },
  async 'every restart gives a new member id, while the client id stays that of the first process'(s) {
    const [, b] = await pair(s)
    const ids = [b.memberId, (await b.successor().join()).memberId, (await b.successor().join()).memberId]
    expect(new Set(ids).size).toBe(3)
    expect((await s.describe()).members).toContainEqual(expect.objectContaining({ memberId: ids[2], clientId: 'b' }))
  },
  async 'a replaced process is fenced on every request'(s) {
    const [, b] = await pair(s)
    await b.successor().join()
    const errors = [
      await b.heartbeat(),
      await b.sync(),
      await b.commit(),
      (await b.join()).error,
      ...(await s.remove(b)),
    ]
    expect(errors).toEqual(Array(5).fill('FENCED_INSTANCE_ID'))
  },
  async 'a replaced process that sends no instance id hears only that it is unknown'(s) {
    const [, b] = await pair(s)
    await b.successor().join()
    expect([await b.heartbeat({}, 2), await b.sync({}, 2), await b.commit({}, 5)]).toEqual(
      Array(3).fill('UNKNOWN_MEMBER_ID'),
    )
  },
  async 'a static member may leave its instance id out of later requests'(s) {
    const [, b] = await pair(s)
    expect([await b.heartbeat({}, 0), await b.sync({}, 0), await b.commit({}, 2)]).toEqual(Array(3).fill('NONE'))
  },
  async 'two duplicates evict each other in turn, with no rebalance'(s) {
    let [, holder] = await pair(s)
    for (let turn = 0; turn < 3; turn++) {
      const duplicate = holder.successor()
      expect((await duplicate.join()).generationId).toBe(2)
      expect(await holder.heartbeat()).toBe('FENCED_INSTANCE_ID')
      holder = duplicate
    }
  },
  async "a member id with another's instance id is fenced, and with an unknown one is unknown"(s) {
    const [a] = await pair(s)
    expect((await a.join({ groupInstanceId: 'b' })).error).toBe('FENCED_INSTANCE_ID')
    expect((await a.join({ groupInstanceId: 'c' })).error).toBe('UNKNOWN_MEMBER_ID')
  },
  async 'a restart during the join phase fences the parked join and adds no rebalance'(s) {
    const [a, b] = await pair(s)
    const old = await s.park(a.join())
    const next = await s.park(a.successor().join())
    expect((await old.answer).error).toBe('FENCED_INSTANCE_ID')
    await b.join()
    expect(await next.answer).toMatchObject({ generationId: 3, leads: true })
  },
  async 'a restart during the sync phase fences the parked sync and causes another rebalance'(s) {
    const [a, b] = await pair(s)
    await joinAll(s, a, b)
    const old = await s.park(b.sync())
    await s.park(b.successor().join())
    expect([await old.answer, await a.sync()]).toEqual(['FENCED_INSTANCE_ID', 'REBALANCE_IN_PROGRESS'])
  },
  async 'a restart with another topic is stored but causes no rebalance, which a description shows'(s) {
    const [, b] = await pair(s)
    await b.successor({ topics: ['six', 'twelve'] }).join()
    const { groupState, members } = await s.describe()
    const { memberMetadata } = members.find(({ groupInstanceId }) => groupInstanceId === 'b')!
    expect([groupState, subscription.decode(memberMetadata).topics]).toEqual(['Stable', ['six', 'twelve']])
  },
  async 'a rolling change of assignor rebalances at the restart that tips the vote'(s) {
    const [before, after] = [{ assignors: ['range', 'sticky'] }, { assignors: ['sticky', 'range'] }]
    const [a, b, c] = await form(
      s,
      staticMember(s, 'a', before),
      staticMember(s, 'b', before),
      staticMember(s, 'c', before),
    )
    const first = c.successor(after)
    expect(await first.join()).toMatchObject({ generationId: 2, protocolName: 'range' })
    await rebalance(s, b.successor(after), first, a)
    expect((await s.describe()).protocolData).toBe('sticky')
  },
  async 'a restart with no assignor in common is refused, even for a lone member'(s) {
    const [a] = await form(s, staticMember(s, 'a'))
    expect((await a.successor({ assignors: ['sticky'] }).join()).error).toBe('INCONSISTENT_GROUP_PROTOCOL')
    expect(await a.heartbeat()).toBe('NONE')
  },
  async 'a process that comes back dynamic leaves its seat behind'(s) {
    const [, b] = await pair(s)
    await s.park(b.successor({ instanceId: null, version: 3 }).join())
    expect(await s.size()).toBe(3)
  },
  async 'a full group refuses a newcomer and even a restart'(s) {
    const [a] = await form(s, ...[...'abcdefg'].map((name) => staticMember(s, name)))
    expect((await new ClassicMember(s, 'h').join()).error).toBe('GROUP_MAX_SIZE_REACHED')
    expect((await a!.successor().join()).error).toBe('GROUP_MAX_SIZE_REACHED')
    expect(await a!.heartbeat()).toBe('NONE')
  },
  async 'an id given to a dynamic member cannot be used with an instance id'(s) {
    const a = new ClassicMember(s, 'a')
    await a.introduce()
    expect((await a.join({ groupInstanceId: 'a' })).error).toBe('UNKNOWN_SERVER_ERROR')
  },
  async 'the broker takes an instance id that the Java client would refuse'(s) {
    await form(s, staticMember(s, 'a', { instanceId: 'pod/0 ü' }))
    expect((await s.describe()).members[0]!.groupInstanceId).toBe('pod/0 ü')
  },
}
