"""A scratch Kafka broker on loopback, and a topic on it."""

import functools
import socket
import subprocess
import time

from contenders import PROJECT
from databases import HOME, SERIAL, serve
from kafka import KafkaAdminClient, KafkaConsumer, TopicPartition
from kafka.admin import NewTopic

PARTITION_COUNT = 4


def find_free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@functools.cache
def start_broker() -> str:
    """Starts one KRaft process, and returns its address."""
    jars = HOME / "kafka-jars"
    pom = PROJECT / "scripts/benchmark/kafka.xml"
    copy_jars = ["mvn", "-B", "-q", "-f", str(pom), "dependency:copy-dependencies", f"-DoutputDirectory={jars}"]
    subprocess.run(copy_jars, check=True, capture_output=True)
    controller = f"127.0.0.1:{find_free_port()}"
    listeners = f"listeners=PLAINTEXT://127.0.0.1:PORT,CONTROLLER://{controller}"
    settings = HOME / "kafka.properties"
    lines = [
        "process.roles=broker,controller",
        "node.id=1",
        f"controller.quorum.voters=1@{controller}",
        "controller.listener.names=CONTROLLER",
        listeners.replace("PORT", "0"),
        "log.dirs=data",
        "offsets.topic.replication.factor=1",
        "offsets.topic.num.partitions=1",
    ]
    settings.write_text("\n".join(lines))
    java = ["java", "-Xmx1g", "-cp", f"{jars}/*"]
    port = serve(
        "kafka",
        [*java, "kafka.tools.StorageTool", "format", "-t", "c3Bvb3ItYmVuY2htYXJrcw", "-c", str(settings)],
        [*java, "kafka.Kafka", str(settings), "--override", listeners],
    )
    return f"127.0.0.1:{port}"


class Topic:
    """The topic PREFIX.public.orders, which is Debezium's name for the table orders."""

    def __init__(self) -> None:
        self.prefix = f"run{next(SERIAL)}"
        self.name = f"{self.prefix}.public.orders"
        self.admin = KafkaAdminClient(bootstrap_servers=start_broker())
        self.admin.create_topics([NewTopic(self.name, PARTITION_COUNT, 1)])
        self.partitions = [TopicPartition(self.name, index) for index in range(PARTITION_COUNT)]
        self.consumer = KafkaConsumer(bootstrap_servers=start_broker())

    def count_records(self) -> int:
        return int(sum(self.consumer.end_offsets(self.partitions).values()))

    def wait_for_records(self, record_count: int, process: "subprocess.Popen[bytes]") -> None:
        while self.count_records() < record_count:
            assert not process.poll(), "the producer has failed"
            time.sleep(0.02)

    def delete(self) -> None:
        self.consumer.close()
        self.admin.delete_topics([self.name])
        self.admin.close()
