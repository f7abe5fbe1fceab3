/** What keeps the server's memory bounded. */
export const limits = {
  frameBytes: 8 * 2 ** 20,
  /** In all the lists of one request. It is enough to name every partition in a topic of its own. */
  entries: 120_000,
  /** Kafka's default `message.max.bytes`. */
  batchBytes: 1_048_588,
  /** For all partitions together. */
  logBytes: 64 * 2 ** 20,
  partitions: 50_000,
  groups: 10_000,
  /** Kafka's default `offset.metadata.max.bytes`. */
  offsetMetadataLength: 4096,
}
