import { describe, expect, test } from 'vitest'
import { sharedKafka } from '../lab/kafka/index.ts'
import { busy } from './busy.ts'
import { kafkajs, librdkafka } from './clients/build.ts'
import { PROXY_ROWS, WHOLE_MATRIX } from './rows.ts'
import { StatefulSet } from './stateful-set.ts'

describe.concurrent('in Proxy mode with no operator, a topic is assigned and read from its start', () => {
  for (const [client, program] of Object.entries({ kafkajs, librdkafka })) {
    test.runIf(program === kafkajs || WHOLE_MATRIX)(`when ${client} adds it at run time`, (context) =>
      busy(async () => {
        const set = new StatefulSet(context, { mode: 'Proxy', program }, sharedKafka('three'))
        await set.start(2)
        await set.settled()
        await set.subscribeLater()
        await set.settled()
        await set.drain()
      }),
    )
  }

  const adding = /^(kafkajs, one consumer|franz-go|sarama|kafka-python|Java, classic|librdkafka, (classic|KIP-848))$/
  for (const row of PROXY_ROWS.filter(({ client }) => adding.test(client))) {
    test.runIf(row.client === 'franz-go' || WHOLE_MATRIX)(`when a release adds it: ${row.client}`, (context) =>
      busy(async () => {
        const set = new StatefulSet(context, { ...row, mode: 'Proxy' }, sharedKafka('three'))
        await set.start(2)
        await set.settled()
        await set.release(['a', 'b'])
        await set.drain()
        expect(set.foreignValues()).toEqual([])
      }),
    )
  }
})
