import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;

public class Client {
  static final String GROUP = System.getenv("GROUP");
  static final String TOPIC = System.getenv("TOPIC");
  private static final long HANDLER_MS = Long.parseLong(System.getenv().getOrDefault("HANDLER_MS", "0"));

  private static final Map<String, String> INJECTED = Map.of(
      "KAFKA_BOOTSTRAP_SERVERS", "bootstrap.servers",
      "KAFKA_SECURITY_PROTOCOL", "security.protocol",
      "KAFKA_GROUP_INSTANCE_ID", "group.instance.id",
      "KAFKA_SESSION_TIMEOUT_MS", "session.timeout.ms",
      "KAFKA_HEARTBEAT_INTERVAL_MS", "heartbeat.interval.ms");

  public static void main(String[] args) throws Exception {
    var config = new Properties();
    INJECTED.forEach((variable, property) -> {
      if (System.getenv(variable) != null) config.put(property, System.getenv(variable));
    });
    Stream.of(args).skip(1).map(pair -> pair.split("=", 2)).forEach(pair -> config.put(pair[0], pair[1]));

    switch (args[0]) {
      case "consume" -> Consuming.consume(config);
      case "transact" -> Consuming.transact(config);
      case "stream" -> Streaming.run(config);
      case "produce" -> produce(config);
      case "describe" -> describe(config);
      default -> throw new IllegalArgumentException("Unknown verb " + args[0]);
    }
  }

  static KafkaProducer<String, String> producer(Properties config) {
    return new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
  }

  static void printRecord(int partition, long offset, String value) {
    LockSupport.parkNanos(HANDLER_MS * 1_000_000);
    System.out.println("record " + partition + " " + offset + " " + value);
  }

  static String numbers(Collection<TopicPartition> partitions) {
    if (partitions.isEmpty()) return "-";
    return partitions.stream().map(TopicPartition::partition).sorted().map(String::valueOf)
        .collect(Collectors.joining(","));
  }

  private static void produce(Properties config) throws Exception {
    int count = Integer.parseInt(System.getenv("COUNT"));
    try (var producer = producer(config)) {
      int partitions = producer.partitionsFor(TOPIC).size();
      for (int n = 0; n < count; n++) {
        producer.send(new ProducerRecord<>(TOPIC, n % partitions, null, String.valueOf(n))).get();
      }
    }
    System.out.println("produced " + count);
  }

  private static void describe(Properties config) throws Exception {
    try (var admin = Admin.create(config)) {
      var group = admin.describeConsumerGroups(List.of(GROUP)).all().get().get(GROUP);
      System.out.println("state " + group.groupState());
      for (var member : group.members()) {
        System.out.println(String.join(" ", "member", member.consumerId(), member.groupInstanceId().orElse("-"),
            numbers(member.assignment().topicPartitions())));
      }
    }
  }
}
