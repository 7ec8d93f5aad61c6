"""Kafka to PostgreSQL: beside Debezium's JDBC sink, and with several replicas."""

import functools
import subprocess
import time
from collections.abc import Iterator
from types import SimpleNamespace

from bandwidth_proxy import BandwidthProxy
from contenders import PROJECT, Spoor
from databases import HOME, Postgres, wait_for
from endpoints import ResultRow, create_job, create_source
from kafka.errors import KafkaError
from kafka_broker import PARTITION_COUNT, Topic, start_broker
from peers import change, insert

PEER_BATCH_SIZE = 5000
CONNECTION_BYTES_PER_SECOND = 500_000


@functools.cache
def compile_peer() -> str:
    directory, jars = PROJECT / "scripts/benchmark", HOME / "jdbc-sink"
    copy_jars = ["dependency:copy-dependencies", f"-DoutputDirectory={jars}"]
    subprocess.run(["mvn", "-B", "-q", "-f", directory / "jdbc-sink.xml", *copy_jars], check=True, capture_output=True)
    compile_source = ["javac", "-proc:none", "-cp", f"{jars}/*", "-d", str(jars)]
    subprocess.run([*compile_source, directory / "DebeziumJdbcSink.java"], check=True)
    return f"{jars}:{jars}/*"


class JdbcSink(Spoor):
    def launch(self, *arguments: str) -> None:
        command = ["java", "-cp", compile_peer(), "DebeziumJdbcSink", *arguments]
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)


def format_uri(topic: Topic) -> str:
    return f"kafka:{topic.prefix}.public.{{table}}?brokers={start_broker()}"


def create_consumer(topic: Topic, target: Postgres) -> Spoor:
    return Spoor(SimpleNamespace(address=format_uri(topic)), target)


def check_copy(source: Postgres, target: Postgres) -> None:
    assert source.checksum("orders") == target.checksum("orders"), "the copy differs"
    target.drop()


def time_kafka_source(scale: float) -> Iterator[ResultRow]:
    """Both start with an empty database, and end when they have applied the topic."""
    row_count = int(500_000 * scale)
    source, topic = create_source(Postgres, row_count), Topic()
    producer = create_job(source, format_uri(topic), "debezium")
    producer.install()
    change(source, row_count, max(3000, int(300_000 * scale)))
    producer.finish()
    compile_peer()
    source.settle()
    target = Postgres()
    seconds, megabytes = create_consumer(topic, target).verb("run", "--once")
    check_copy(source, target)
    target = Postgres()
    peer_seconds, peer_megabytes = JdbcSink(source, target).verb(
        start_broker(), topic.name, target.url, str(PEER_BATCH_SIZE)
    )
    check_copy(source, target)
    yield (
        f"Kafka to PostgreSQL: {topic.count_records():,} records",
        f"{seconds:.1f} s; Debezium's JDBC sink {peer_seconds:.1f} s, {peer_seconds / seconds:.1f}x",
        f"{megabytes:.0f} MB; Debezium {peer_megabytes:.0f} MB",
    )
    topic.delete()
    source.drop()


def is_balanced(topic: Topic, group: str, replica_count: int) -> bool:
    """Whether the group is stable with an equal share of the partitions for each replica."""
    try:
        [description] = topic.admin.describe_consumer_groups([group])
    except KafkaError:
        return False
    if description.state != "Stable":
        return False
    shares = [len(member.member_assignment.partitions()) for member in description.members]
    return shares == [PARTITION_COUNT // replica_count] * replica_count


def time_replicas(replica_count: int, row_count: int) -> tuple[float, float]:
    """Returns the seconds from `spoor resume` until a backlog is applied, and a replica's peak resident MB."""
    source, topic, target = create_source(Postgres, 100), Topic(), Postgres()
    BandwidthProxy(target.port(), CONNECTION_BYTES_PER_SECOND).redirect_address(target)
    producer = create_job(source, format_uri(topic), "debezium")
    producer.install()
    address = SimpleNamespace(address=f"{format_uri(topic)}&groupId={topic.prefix}")
    control, *replicas = (Spoor(address, target) for _ in range(replica_count + 1))
    control.install()
    try:
        for replica in replicas:
            replica.start()
        wait_for(lambda: is_balanced(topic, topic.prefix, replica_count), 0.2, 120)
        control.verb("pause")
        source.run(insert(101, 100 + row_count))
        producer.finish()
        is_applied = f"select 1 from spoor_offsets having sum(next_offset) = {topic.count_records()}"
        control.verb("resume")
        start_time = time.monotonic()
        wait_for(lambda: target.has(is_applied), 0.02, 600)
        result = time.monotonic() - start_time, max(replica.megabytes() for replica in replicas)
    finally:
        for replica in replicas:
            replica.stop()
    check_copy(source, target)
    topic.delete()
    source.drop()
    return result


def time_kafka_replicas(scale: float) -> Iterator[ResultRow]:
    row_count = int(120_000 * scale)
    single_seconds, _ = time_replicas(1, row_count)
    seconds, megabytes = time_replicas(PARTITION_COUNT, row_count)
    yield (
        f"Kafka to PostgreSQL at {CONNECTION_BYTES_PER_SECOND // 1000} kB/s a connection: {row_count:,} records",
        f"{PARTITION_COUNT} replicas {seconds:.1f} s; one {single_seconds:.1f} s, {single_seconds / seconds:.1f}x",
        f"{megabytes:.0f} MB each",
    )


WORKLOADS = {"kafka-source": time_kafka_source, "kafka-replicas": time_kafka_replicas}
