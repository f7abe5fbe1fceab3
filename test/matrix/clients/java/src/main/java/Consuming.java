import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Properties;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import sun.misc.Signal;

class Consuming {
  private static volatile boolean running = true;

  static void consume(Properties config) {
    poll(config, (consumer, records) -> print(records));
  }

  static void transact(Properties config) {
    config.put("enable.auto.commit", "false");
    config.put("isolation.level", "read_committed");
    config.put("transactional.id", Client.GROUP + "." + System.getenv("POD_NAME"));
    try (var producer = Client.producer(config)) {
      producer.initTransactions();
      poll(config, (consumer, records) -> {
        producer.beginTransaction();
        records.forEach(record -> producer.send(new ProducerRecord<>(System.getenv("OUTPUT_TOPIC"), record.value())));
        producer.sendOffsetsToTransaction(records.nextOffsets(), consumer.groupMetadata());
        producer.commitTransaction();
        print(records);
      });
    }
  }

  private static void poll(
      Properties config, BiConsumer<KafkaConsumer<String, String>, ConsumerRecords<String, String>> process) {
    config.put("group.id", Client.GROUP);
    config.put("auto.offset.reset", "earliest");
    Signal.handle(new Signal("TERM"), signal -> running = false);
    try (var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
      consumer.subscribe(List.of(Client.TOPIC.split(",")), new ConsumerRebalanceListener() {
        public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
          System.out.println("assigned " + Client.numbers(partitions));
        }

        public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
          System.out.println("revoked " + Client.numbers(partitions));
        }
      });
      while (running) {
        var records = consumer.poll(Duration.ofMillis(200));
        if (!records.isEmpty()) process.accept(consumer, records);
      }
    }
  }

  private static void print(ConsumerRecords<String, String> records) {
    records.forEach(record -> Client.printRecord(record.partition(), record.offset(), record.value()));
  }
}
