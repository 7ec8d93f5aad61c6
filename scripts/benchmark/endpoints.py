"""PostgreSQL to Camel endpoints: Kafka beside embedded Debezium, and direct:, file:, a webhook and the component."""

import functools
import statistics
import subprocess
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from contenders import PROJECT, Debezium, Spoor
from databases import LogicalPostgres, Postgres, wait_for
from kafka_broker import Topic, start_broker
from peers import TABLE, change, insert

ResultRow = tuple[str, str, str]

DIRECT_ROUTE = """
- from:
    uri: direct:rows
    steps:
      - filter:
          simple: "${body[status]} == 'marker'"
          steps:
            - log: "received the marker"
"""
SMALL_CHANGE_COUNT = 30


def create_source(engine: type[Postgres], row_count: int) -> Postgres:
    source = engine()
    source.run(TABLE, insert(1, row_count))
    source.settle()
    return source


def create_job(source: Postgres, uri: str, event_format: str = "json") -> Spoor:
    job = Spoor(source, SimpleNamespace(address=""), routes=DIRECT_ROUTE)
    target = f'{{ uri: "{uri}", format: {event_format} }}'
    (job.folder / "routes/jobs/main.yaml").write_text(f'source: "{source.address}"\ntarget: {target}\n')
    return job


def time_delivery(job: Spoor, topic: Topic, record_count: int) -> tuple[float, float]:
    """Returns the seconds from launch until the topic has record_count more records, and the peak resident MB."""
    expected_count = topic.count_records() + record_count
    job.source.settle()
    start_time = time.monotonic()
    job.start()
    try:
        topic.wait_for_records(expected_count, job.process)
        return time.monotonic() - start_time, job.megabytes()
    finally:
        job.stop()


def time_spoor(event_format: str, row_count: int, change_count: int) -> tuple[float, float]:
    """Times the load if change_count is 0, and otherwise the backlog."""
    source, topic = create_source(Postgres, row_count), Topic()
    job = create_job(source, f"kafka:{topic.prefix}.public.{{table}}?brokers={start_broker()}", event_format)
    record_count = row_count
    if change_count:
        job.install()
        source.run("create temporary table loaded as table orders")
        change(source, row_count, change_count)
        # Spoor sends one record for each changed key, and a tombstone after each delete.
        [(record_count,)] = source.run(
            "select sum(case when o.id is null then 2 else 1 end) from orders o full join loaded l using (id)"
            " where o.id is null or l.id is null or o.updated_at <> l.updated_at"
        )
    result = time_delivery(job, topic, record_count)
    job.finish()
    job.verb("verify")
    topic.delete()
    source.drop()
    return result


@functools.cache
def compile_peer() -> str:
    classpath = str(Debezium.classpath())
    source_file = PROJECT / "scripts/benchmark/DebeziumKafka.java"
    subprocess.run(["javac", "-cp", classpath, "-d", classpath.split(":")[0], source_file], check=True)
    return classpath


class KafkaPeer(Debezium):
    def start(self) -> None:
        command = ["java", "-cp", compile_peer(), "DebeziumKafka", "peer.properties", start_broker()]
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)


def time_debezium(event_format: str, row_count: int, change_count: int) -> tuple[float, float]:
    """Like time_spoor. For the format json, Debezium leaves out the schemas."""
    source, topic = create_source(LogicalPostgres, row_count), Topic()
    peer = KafkaPeer(source, SimpleNamespace(address=""))
    peer.install(load=True)
    overrides = [f"topic.prefix={topic.prefix}", "tombstones.on.delete=true"]
    overrides.append(f"converter.schemas.enable={str(event_format == 'debezium').lower()}")
    record_count = row_count
    if change_count:
        overrides.append("snapshot.mode=no_data")
        source.run(
            "create publication dbz_publication for table orders",
            "select pg_create_logical_replication_slot(current_database(), 'pgoutput')",
        )
        # A tenth of the changes are deletes, each with a tombstone.
        record_count = change(source, row_count, change_count) * 11 // 10
    with (peer.folder / "peer.properties").open("a") as properties:
        properties.write("\n" + "\n".join(overrides))
    compile_peer()
    result = time_delivery(peer, topic, record_count)
    topic.delete()
    wait_for(lambda: not source.has("select 1 from pg_replication_slots where active"))
    source.drop()
    return result


def compare_kafka(event_format: str, scale: float) -> Iterator[ResultRow]:
    row_count = int(1_000_000 * scale)
    change_count = max(3000, int(300_000 * scale))
    # The first run warms the broker up, and is discarded.
    time_spoor(event_format, row_count // 10, 0)
    for name, sizes in [
        (f"load of {row_count:,} rows", (row_count, 0)),
        (f"backlog of {change_count:,} changes", (change_count, change_count)),
    ]:
        seconds, megabytes = time_spoor(event_format, *sizes)
        peer_seconds, peer_megabytes = time_debezium(event_format, *sizes)
        yield (
            f"Kafka, {event_format}: {name}",
            f"{seconds:.1f} s; Debezium {peer_seconds:.1f} s, {peer_seconds / seconds:.1f}x",
            f"{megabytes:.0f} MB; Debezium {peer_megabytes:.0f} MB",
        )


def time_kafka(scale: float) -> Iterator[ResultRow]:
    return compare_kafka("json", scale)


def time_kafka_debezium_format(scale: float) -> Iterator[ResultRow]:
    return compare_kafka("debezium", scale)


class ComponentApplication(Spoor):
    """DIRECT_ROUTE from the component, in Camel's own Main with Java's default flags."""

    def __init__(self, source: Postgres) -> None:
        route = DIRECT_ROUTE.replace("direct:rows", f'"spoor:main?source=RAW({source.address})"')
        super().__init__(source, SimpleNamespace(address=""), routes=route)
        (self.folder / "routes/jobs/main.yaml").unlink()
        (self.folder / "application.properties").write_text("camel.main.routesIncludePattern = file:routes/mine.yaml")

    def start(self) -> None:
        command = ["java", "-cp", str(PROJECT / "target/spoor.jar"), "org.apache.camel.main.Main"]
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                [*command, "-pl", "file:application.properties"], cwd=self.folder, stdout=log, stderr=log
            )


class WebhookHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    request_count = 0

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        WebhookHandler.request_count += 1
        self.send_response_only(204)
        self.end_headers()


def measure_progress(job: Spoor, uri: str) -> int:
    """Returns a number that rises when the endpoint receives an update of the marker row."""
    if uri.startswith("file:"):
        return int((job.folder / "changes/orders.jsonl").stat().st_size)
    return int(job.says("received the marker")) if uri.startswith("direct:") else WebhookHandler.request_count


def time_small_change(job: Spoor, uri: str) -> float:
    """Returns the seconds from the commit of one update until the endpoint has it."""
    progress = measure_progress(job, uri)
    job.source.run("update orders set status = 'marker', amount = amount + 1 where id = 1")
    start_time = time.monotonic()
    wait_for(lambda: measure_progress(job, uri) > progress, 0.0005, 60)
    seconds = time.monotonic() - start_time
    time.sleep(0.02)
    return seconds


def time_endpoints(scale: float) -> Iterator[ResultRow]:
    row_count = int(500_000 * scale)
    server = ThreadingHTTPServer(("127.0.0.1", 0), WebhookHandler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    webhook_uri = f"http://127.0.0.1:{server.server_port}/"
    for name, uri in [("direct:", "direct:rows"), ("file:", "file:changes"), ("webhook", webhook_uri)]:
        job = create_job(create_source(Postgres, row_count), uri)
        seconds, megabytes = job.verb("run", "--once")
        yield f"{name} load of {row_count:,} rows", f"{seconds:.1f} s", f"{megabytes:.0f} MB"
        job.start()
        try:
            latency = statistics.median(time_small_change(job, uri) for _ in range(SMALL_CHANGE_COUNT))
            yield f"{name} one update", f"{latency * 1000:.1f} ms, the median", f"{job.megabytes():.0f} MB"
        finally:
            job.stop()
        job.source.drop()
    server.shutdown()


def time_component(scale: float) -> Iterator[ResultRow]:
    """A load ends when the route gets the last row."""
    for row_count in 10, int(500_000 * scale):
        application = ComponentApplication(create_source(Postgres, row_count))
        application.source.run(f"update orders set status = 'marker' where id = {row_count}")
        start_time = time.monotonic()
        application.start()
        try:
            wait_for(functools.partial(measure_progress, application, "direct:"), 0.01)
            seconds = time.monotonic() - start_time
            latency = statistics.median(time_small_change(application, "direct:") for _ in range(SMALL_CHANGE_COUNT))
            yield (
                f"component, {row_count:,} rows",
                f"load {seconds:.1f} s; one update {latency * 1000:.1f} ms, the median",
                f"{application.megabytes():.0f} MB",
            )
        finally:
            application.stop()
        application.source.drop()


WORKLOADS = {
    "kafka": time_kafka,
    "kafka-debezium-format": time_kafka_debezium_format,
    "endpoints": time_endpoints,
    "component": time_component,
}
