"""As examples/java, on librdkafka at its defaults."""

import json
import os
import signal
import threading

from confluent_kafka import Consumer, KafkaException

terminated = threading.Event()
signal.signal(signal.SIGTERM, lambda *_: terminated.set())
consumer = Consumer(
    {
        "bootstrap.servers": os.environ["KAFKA_BOOTSTRAP_SERVERS"],
        "group.id": os.environ["KAFKA_GROUP_ID"],
        "group.protocol": os.environ.get("KAFKA_GROUP_PROTOCOL", "classic"),
        "auto.offset.reset": "earliest",
    }
)
consumer.subscribe(os.environ["TOPICS"].split(","))
while not terminated.is_set():
    message = consumer.poll(0.5)
    if message is None:
        continue
    if not message.error():
        place = {"topic": message.topic(), "partition": message.partition(), "offset": message.offset()}
        print(json.dumps({"event": "processed", **place}))
    elif message.error().fatal():
        raise KafkaException(message.error())
consumer.close()
print(json.dumps({"event": "stopped"}))
