const stateOf = ({ name, state, reason, runs }) => `${name}#${runs}:${reason ?? state}`

function describePod(pod) {
  if (!pod) return 'gone'
  const containers = [...pod.containers, ...pod.initContainers].map(stateOf)
  const facts = [pod.uid.slice(-8), ...containers, pod.ready && 'ready', pod.deletedAt && 'deleted']
  return [...facts, !pod.instanceId && 'uninjected'].filter(Boolean).join(' ')
}

export function describeReport(report) {
  if (!report) return 'lost'
  const slots = report.slots.map(({ instanceId, memberId, state }) => `${instanceId}/${memberId.slice(-12)}:${state}`)
  const standby = report.standby?.map(({ groupId: _, parked, ...rest }) => {
    const consumers = parked.map(({ armed }) => (armed ? 'armed' : 'parked'))
    return JSON.stringify({ ...rest, consumers }).replaceAll('"', '')
  })
  return [...slots, ...(standby ?? []), report.terminating ? 'terminating' : ''].join(' ')
}

/** Its times are seconds into the history, by the operator's clock. */
function describeSeat(
  { pod, state, instanceId, suffixes, partitions, sessionTimeoutMs, podUid, ...rest },
  { startedAt },
) {
  const inSeconds = (_, time) => `${(Date.parse(time) - startedAt) / 1000}`
  return `${pod} ${state} ${JSON.stringify(rest)
    .replace(/"([\d-]+T[\d:.]+Z)"/g, inSeconds)
    .replaceAll('"', '')}`
}

/** Logs what Kafka and the API server do, for a replay. */
export function trace(history) {
  const { broker, api } = history.stage
  broker.watchers.push(({ event, cause, generation, memberId = '' }) =>
    history.log(() => `kafka ${event} (${cause}) generation ${generation} ${memberId}`),
  )
  let shown: string[] = []
  api.watchers.push(({ kind, name, object }) => {
    if (kind === 'pods') history.log(() => `pod ${name} ${describePod(object)}`)
    if (kind !== 'resources' || name !== history.name) return
    const seats = object?.status?.seats.map((seat) => describeSeat(seat, history)) ?? []
    for (const seat of seats) if (!shown.includes(seat)) history.log(() => `seat ${seat}`)
    shown = seats
  })
}
