package example;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;

/** An ordinary consumer that takes its settings from the environment, or else from the properties file that it is given. */
public final class Consumer {
  private static volatile boolean running = true;

  public static void main(String[] args) throws IOException {
    var settings = args.length > 0 ? settingsIn(Path.of(args[0])) : settings();
    var closed = new CountDownLatch(1);
    Runtime.getRuntime().addShutdownHook(new Thread(() -> stopAndWait(closed)));

    // Closing commits the records that were processed. A static member keeps its partitions.
    try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.subscribe(List.of(System.getenv("TOPICS").split(",")));
      while (running) {
        for (var record : consumer.poll(Duration.ofMillis(500))) {
          System.out.println(
              "{\"event\":\"processed\",\"topic\":\"%s\",\"partition\":%d,\"offset\":%d}"
                  .formatted(record.topic(), record.partition(), record.offset()));
        }
      }
    } finally {
      System.out.println("{\"event\":\"stopped\"}");
      closed.countDown();
    }
  }

  /** KAFKA_GROUP_INSTANCE_ID becomes group.instance.id, and so on. That is all static membership needs. */
  private static Properties settings() {
    var settings = new Properties();
    settings.put("client.id", System.getenv().getOrDefault("HOSTNAME", "consumer"));
    settings.put("auto.offset.reset", "earliest");
    System.getenv().forEach((name, value) -> {
      if (name.startsWith("KAFKA_")) {
        settings.put(name.substring("KAFKA_".length()).toLowerCase(Locale.ROOT).replace('_', '.'), value);
      }
    });
    return settings;
  }

  private static Properties settingsIn(Path file) throws IOException {
    var settings = new Properties();
    try (var reader = Files.newBufferedReader(file)) {
      settings.load(reader);
    }
    return settings;
  }

  private static void stopAndWait(CountDownLatch closed) {
    running = false;
    try {
      closed.await();
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
