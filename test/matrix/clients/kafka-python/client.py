"""kafka-python."""

import logging
import os
import signal
import threading

from kafka import KafkaConsumer
from kafka.errors import KafkaConnectionError

SETTINGS = {
    "KAFKA_GROUP_INSTANCE_ID": ("group_instance_id", str),
    "KAFKA_SESSION_TIMEOUT_MS": ("session_timeout_ms", int),
    "KAFKA_HEARTBEAT_INTERVAL_MS": ("heartbeat_interval_ms", int),
    "BOOTSTRAP_TIMEOUT_MS": ("bootstrap_timeout_ms", int),
}

logging.basicConfig(format="%(asctime)s %(name)s %(message)s")
terminated = threading.Event()
signal.signal(signal.SIGTERM, lambda *_: terminated.set())

consumer = KafkaConsumer(
    *os.environ["TOPIC"].split(","),
    bootstrap_servers=os.environ["KAFKA_BOOTSTRAP_SERVERS"].split(","),
    group_id=os.environ["GROUP"],
    auto_offset_reset="earliest",
    **{key: parse(os.environ[variable]) for variable, (key, parse) in SETTINGS.items() if variable in os.environ},
)
while not terminated.is_set():
    try:
        batches = consumer.poll(timeout_ms=1000)
    except KafkaConnectionError as error:
        # It escapes when a metadata request fails while poll() looks for the coordinator.
        print("raised", error)
        continue
    for records in batches.values():
        for record in records:
            print("record", record.partition, record.offset, record.value.decode())
consumer.close()
