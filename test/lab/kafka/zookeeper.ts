// For releases whose KRaft mode is missing, or has no SCRAM.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { openSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { connect } from 'node:net'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { execa } from 'execa'
import { freePort } from './ports.ts'
import { USERS } from './security.ts'

/** It ends with this process. Returns how to stop it, and the broker settings that use it. */
export async function startZooKeeper([program, ...java]: string[], dir: string, secure: boolean) {
  const address = `127.0.0.1:${await freePort()}`
  const [host, port] = address.split(':')
  const config = join(dir, 'zookeeper.properties')
  await writeFile(
    config,
    `dataDir=${dir}/zookeeper\nclientPortAddress=${host}\nclientPort=${port}\nmaxSessionTimeout=60000\n`,
  )
  const log = openSync(join(dir, 'zookeeper.log'), 'a')
  const flags = [
    '-Dzookeeper.admin.enableServer=false',
    '-Dzookeeper.jmx.log4j.disable=true',
    '-Dzookeeper.forceSync=no',
  ]
  const child = spawn(program!, [...flags, ...java, 'org.apache.zookeeper.server.ZooKeeperServerMain', config], {
    stdio: ['ignore', log, log],
  })
  child.unref()
  process.once('exit', () => child.kill('SIGKILL'))
  const answers = () => {
    const socket = connect(Number(port), host)
    return once(socket, 'connect').then(
      () => socket.destroy(),
      () => false,
    )
  }
  while (!(await answers())) {
    if (child.exitCode !== null) throw new Error(`ZooKeeper did not start. See ${dir}/zookeeper.log.`)
    await sleep(200)
  }
  for (const [user, password] of secure ? Object.entries(USERS) : []) {
    const scram = [256, 512].map((bits) => `SCRAM-SHA-${bits}=[password=${password}]`).join()
    await execa`${program!} ${java} kafka.admin.ConfigCommand --zookeeper ${address} --alter --entity-type users
      --entity-name ${user} --add-config ${scram}`
  }
  const settings = {
    'zookeeper.connect': address,
    'zookeeper.session.timeout.ms': 18_000,
    ...(secure && { 'authorizer.class.name': 'kafka.security.authorizer.AclAuthorizer' }),
  }
  return { stop: () => child.kill('SIGKILL'), settings }
}
