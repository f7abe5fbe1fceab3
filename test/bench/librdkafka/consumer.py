"""As examples/java, on librdkafka at its defaults."""

import json
import os
import signal
import threading

from confluent_kafka import Consumer, KafkaException

terminated = threading.Event()
signal.signal(signal.SIGTERM, lambda *_: terminated.set())
KEYS = "bootstrap.servers group.id group.protocol group.instance.id session.timeout.ms heartbeat.interval.ms".split()
given = {key: os.environ.get("KAFKA_" + key.upper().replace(".", "_")) for key in KEYS}
consumer = Consumer({"auto.offset.reset": "earliest", **{key: value for key, value in given.items() if value}})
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
