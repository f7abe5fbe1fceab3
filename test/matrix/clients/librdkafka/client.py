"""librdkafka, through the confluent-kafka wheel that bundles it."""

import os
import signal
import sys
import threading
import time

from confluent_kafka import Consumer, KafkaException, Producer
from confluent_kafka.admin import AdminClient

GROUP = os.environ.get("GROUP")
TOPIC = os.environ.get("TOPIC")
HANDLER_MS = int(os.environ.get("HANDLER_MS", 0))
INJECTED = {
    "KAFKA_BOOTSTRAP_SERVERS": "bootstrap.servers",
    "KAFKA_SECURITY_PROTOCOL": "security.protocol",
    "KAFKA_GROUP_INSTANCE_ID": "group.instance.id",
    "KAFKA_SESSION_TIMEOUT_MS": "session.timeout.ms",
    "KAFKA_HEARTBEAT_INTERVAL_MS": "heartbeat.interval.ms",
}


def numbers(partitions):
    return ",".join(map(str, sorted(each.partition for each in partitions))) or "-"


def poll(consumer):
    message = consumer.poll(0.2)
    if message is None:
        return
    if not message.error():
        time.sleep(HANDLER_MS / 1000)
        print("record", message.partition(), message.offset(), message.value().decode())
    elif message.error().fatal():
        raise KafkaException(message.error())
    else:
        print(message.error(), file=sys.stderr)


def subscribe(consumer, topics):
    consumer.subscribe(
        topics,
        on_assign=lambda _, partitions: print("assigned", numbers(partitions)),
        on_revoke=lambda _, partitions: print("revoked", numbers(partitions)),
    )


def consume(config, unsubscribe=False):
    terminated = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: terminated.set())
    consumer = Consumer({"group.id": GROUP, "auto.offset.reset": "earliest", **config})
    topics = TOPIC.split(",")
    subscribe(consumer, topics)
    signal.signal(signal.SIGUSR2, lambda *_: subscribe(consumer, [*topics, os.environ["LATER_TOPIC"]]))
    while not terminated.is_set():
        poll(consumer)
    if unsubscribe:
        # librdkafka sends LeaveGroup, static or not, once a poll has served the revocation.
        consumer.unsubscribe()
        deadline = time.monotonic() + 1
        while time.monotonic() < deadline:
            poll(consumer)
    consumer.close()


def produce(config):
    producer = Producer(config)
    partitions = len(producer.list_topics(TOPIC, timeout=30).topics[TOPIC].partitions)
    errors = []
    for n in range(int(os.environ["COUNT"])):
        producer.produce(TOPIC, str(n), partition=n % partitions, on_delivery=lambda error, _: errors.append(error))
    producer.flush()
    for error in filter(None, errors):
        raise KafkaException(error)
    print("produced", len(errors))


def describe(config):
    admin = AdminClient(config)
    group = admin.describe_consumer_groups([GROUP])[GROUP].result()
    print("state", group.state.name.title().replace("_", ""))
    for member in group.members:
        print("member", member.member_id, member.group_instance_id or "-", numbers(member.assignment.topic_partitions))


VERBS = {
    "consume": consume,
    "consume-and-unsubscribe": lambda config: consume(config, unsubscribe=True),
    "produce": produce,
    "describe": describe,
}

injected = {name: os.environ[variable] for variable, name in INJECTED.items() if variable in os.environ}
VERBS[sys.argv[1]]({**injected, **dict(pair.split("=", 1) for pair in sys.argv[2:])})
