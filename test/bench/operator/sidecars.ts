import { connect } from 'node:tls'
import { readToSidecar } from '../../../channel/messages.ts'
import { encode, Peer } from '../../../channel/peer.ts'
import { boundTo, CHANNEL, tokenFor } from '../../e2e/harness/channel.ts'
import type { FleetGroup } from './fleet.ts'

/** Plays the sidecars of a group's pods on the real channel. Each reports its member, and then only answers pings. */
export function reportFor({ groupId, pods, instanceIds, memberIds }: FleetGroup, leader: any, ca: string) {
  const reports = pods.map(async (pod, index) => {
    const token = await tokenFor(pod, { audiences: [CHANNEL.host], ...boundTo(pod) })
    const socket = connect({ host: leader.status.podIP, port: CHANNEL.port, servername: CHANNEL.host, ca })
    const slots = [{ groupId, instanceId: instanceIds[index], memberId: memberIds[index], state: 'Connected' }]
    await new Promise((resolve, reject) => {
      const peer = new Peer(socket, { read: readToSidecar, receive: ({ type }) => type === 'welcome' && resolve(type) })
      peer.send({ type: 'hello', token })
      peer.closed.then((cause) => reject(cause ?? new Error(`The sidecar of ${pod.metadata.name} was refused.`)))
    }).then(() => socket.write(encode({ type: 'report', report: { terminating: false, slots } })))
    return socket
  })
  return Promise.all(reports)
}
