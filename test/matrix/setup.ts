import { shareKafka } from '../lab/kafka/index.ts'

export default () => shareKafka('three')
