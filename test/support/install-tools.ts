// The lab has no route out, so its tests run this file through .lab/outside.
import { kafkaClasspath, OLDER_KAFKA } from '../lab/kafka/index.ts'
import { installLua } from './argocd.ts'
import { installPrometheus } from './prometheus.ts'

await { lua: installLua, prometheus: installPrometheus, 'older-kafka': () => kafkaClasspath(OLDER_KAFKA) }[
  process.argv[2]!
]!()
