import type { Injection } from '../seats/admission/injection.ts'
import { type Place, placeOf } from '../seats/model/identity.ts'
import { Clock } from './clock.ts'
import { Broker, type GroupShape } from './group/broker.ts'
import { Api } from './kubernetes/api.ts'
import type { Kubelet } from './kubernetes/kubelet.ts'
import { SetController, type SetSpec } from './kubernetes/stateful-set.ts'
import type { Cluster } from './kubernetes/template.ts'
import type { Channel } from './proxy/sidecar.ts'
import type { Random } from './random.ts'

/** One namespace and one consumer group, in virtual time. */
export class Stage implements Cluster {
  readonly clock = new Clock()
  readonly api = new Api()
  readonly random: Random
  readonly broker: Broker
  readonly sets: SetController[] = []
  channel?: Channel
  admit: (place: Place) => Injection | undefined = () => undefined

  constructor(random: Random, group: GroupShape) {
    this.random = random
    this.broker = new Broker(this.clock, random, group)
  }

  deploy(spec: SetSpec): SetController {
    const set = new SetController(this, spec)
    this.sets.push(set)
    return set
  }

  get kubelets(): Kubelet[] {
    return this.sets.flatMap(({ pods }) => [...pods.values()])
  }

  kubeletOf(podName: string): Kubelet | undefined {
    const place = placeOf(podName)
    return place && this.sets.find(({ spec }) => spec.name === place.statefulSet)?.pods.get(place.ordinal)
  }

  get atRest(): boolean {
    const inPlace = (): boolean => this.kubelets.every(({ sidecar }) => sidecar?.inPlace ?? true)
    return this.sets.every(({ settled }) => settled) && this.broker.atRest && inPlace()
  }
}
