import kafkajs from 'kafkajs'
import { expect, test } from 'vitest'
import { stage } from './stage.ts'

test.concurrent("a log's end counts a transaction's marker, and stops short of an open transaction", async (context) => {
  const { kafka, cluster, groupId } = await stage(context)
  const producer = kafka.client('producer').producer({
    transactionalId: groupId,
    createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
  })
  await producer.connect()
  context.onTestFinished(() => producer.disconnect())
  const write = async () => {
    const transaction = await producer.transaction()
    await transaction.send({ topic: groupId, messages: [0, 1, 2].map(() => ({ partition: 0, value: 'order' })) })
    return transaction
  }
  await (await write()).commit()
  await kafka.withAdmin((admin) =>
    admin.setOffsets({ groupId, topic: groupId, partitions: [{ partition: 0, offset: '3' }] }),
  )
  const open = await write()

  const expected = [0, 1, 2, 3].map((partition) => ({ topic: groupId, partition, committed: undefined, end: 0 }))
  Object.assign(expected[0]!, { committed: 3, end: 4 })
  const read = async (topics?: string[]) =>
    (await cluster.offsets(groupId, topics)).sort((a, b) => a.partition - b.partition)
  await context.expect.poll(() => read([groupId])).toEqual(expected)
  expect(await read()).toEqual(expected)
  await open.abort()
})
