// For serial tests: each of these is felt by every scenario in the lab.
import { execa } from 'execa'
import { NODES } from '../../lab/clusters/cluster.ts'
import { cluster, labKafka, untilWebhookAnswers } from '../../lab/lab.ts'
import { inLab } from '../../lab/places.ts'
import { call } from './kube.ts'
import { until } from './until.ts'

export async function restartApiServer() {
  await cluster().restartApiServer()
  await until('the API server', () => call('/version'))
  await untilWebhookAnswers()
}

/** The broker stays down for as long as `meanwhile` takes. */
export async function restartBroker(meanwhile: () => Promise<unknown>) {
  const broker = labKafka().brokers[0]!
  await broker.stop()
  await meanwhile().finally(() => broker.start({ detached: true }))
}

/**
 * Drops the spare node's packets to and from the API server, or all that enter and leave it, its pods' too.
 * Returns the function that fixes it.
 */
export async function cutOffSpareNode(from: 'api-server' | 'everything') {
  // An open watch needs no answer to deliver its next events, so one direction would not do.
  const withApiServer = ['OUTPUT --protocol tcp --dport 6443', 'INPUT --protocol tcp --sport 6443']
  const rules = from === 'api-server' ? withApiServer : ['INPUT', 'OUTPUT', 'FORWARD']
  async function change(how: string) {
    for (const rule of rules)
      await execa`${inLab('on-node')} ${NODES[1]} iptables ${how} ${rule.split(' ')} --jump DROP`
  }
  await change('--insert')
  let fixed: Promise<void> | undefined
  return () => {
    fixed ??= change('--delete')
    return fixed
  }
}
