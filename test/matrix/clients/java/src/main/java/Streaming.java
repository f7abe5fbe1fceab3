import java.util.Properties;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import sun.misc.Signal;

class Streaming {
  static void run(Properties config) throws InterruptedException {
    config.put("application.id", Client.GROUP);
    config.put("state.dir", System.getenv("STATE_DIR"));
    var topology = new Topology()
        .addSource("source", new StringDeserializer(), new StringDeserializer(), Client.TOPIC.split(","))
        .addProcessor("print", Print::new, "source");

    var terminated = new CountDownLatch(1);
    Signal.handle(new Signal("TERM"), signal -> terminated.countDown());
    try (var streams = new KafkaStreams(topology, config)) {
      streams.start();
      terminated.await();
    }
  }

  private static class Print implements Processor<String, String, Void, Void> {
    private ProcessorContext<Void, Void> context;

    public void init(ProcessorContext<Void, Void> context) {
      this.context = context;
    }

    public void process(Record<String, String> record) {
      var source = context.recordMetadata().orElseThrow();
      Client.printRecord(source.partition(), source.offset(), record.value());
    }
  }
}
