package example;

import java.util.Locale;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;

/** A Kafka Streams app that counts each value in a RocksDB store. */
public final class Counter extends ContextualProcessor<String, String, Void, Void> {
  private static final String STORE = "counts";

  public static void main(String[] args) {
    var text = new StringDeserializer();
    var store = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore(STORE), Serdes.String(), Serdes.Long());
    var topology = new Topology()
        .addSource("source", text, text, System.getenv("TOPICS").split(","))
        .addProcessor("count", Counter::new, "source")
        .addStateStore(store, "count");

    var streams = new KafkaStreams(topology, settings());
    // A dead stream thread must not leave a healthy-looking pod behind.
    streams.setStateListener((state, before) -> {
      if (state == KafkaStreams.State.ERROR) Runtime.getRuntime().halt(1);
    });
    Runtime.getRuntime().addShutdownHook(new Thread(() -> close(streams)));
    streams.start();
  }

  @Override
  public void process(Record<String, String> record) {
    KeyValueStore<String, Long> counts = context().getStateStore(STORE);
    var before = counts.get(record.value());
    var count = before == null ? 1 : before + 1;
    counts.put(record.value(), count);

    var source = context().recordMetadata().orElseThrow();
    System.out.println(
        "{\"event\":\"processed\",\"topic\":\"%s\",\"partition\":%d,\"offset\":%d,\"count\":%d}"
            .formatted(source.topic(), source.partition(), source.offset(), count));
  }

  /** Streams stays in its group as it closes, unless it is told otherwise. Leave it so with Seatkeeper. */
  private static void close(KafkaStreams streams) {
    if (System.getenv("LEAVE_ON_CLOSE") == null) streams.close();
    else streams.close(CloseOptions.groupMembershipOperation(GroupMembershipOperation.LEAVE_GROUP));
    System.out.println("{\"event\":\"stopped\"}");
  }

  /** KAFKA_GROUP_INSTANCE_ID becomes group.instance.id, and so on. */
  private static Properties settings() {
    var settings = new Properties();
    System.getenv().forEach((name, value) -> {
      if (name.startsWith("KAFKA_")) {
        settings.put(name.substring("KAFKA_".length()).toLowerCase(Locale.ROOT).replace('_', '.'), value);
      }
    });
    return settings;
  }
}
