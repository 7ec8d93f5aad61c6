"""A backlog in MariaDB's binary log into PostgreSQL, beside embedded Debezium."""

import functools
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator

from contenders import PROJECT, Debezium, Spoor
from databases import HOME, Mariadb, Postgres, serve, wait_for
from peers import TABLE, until_visible
from transactions import generate_transactions

ResultRow = tuple[str, str, str]
ROUND_COUNT = 2
UPDATE_SQL = "update orders set status = 'paid', amount = amount + 1, updated_at = now(6)"


class LoggingMariadb(Mariadb):
    """A second server, with a row-based binary log."""

    @staticmethod
    @functools.cache
    def port() -> int:
        data_option = f"--datadir={HOME}/mariadb-binlog/data"
        port: int = serve(
            "mariadb-binlog",
            ["mariadb-install-db", "--no-defaults", data_option, "--auth-root-authentication-method=normal"],
            [
                "/usr/sbin/mariadbd",
                "--no-defaults",
                data_option,
                "--bind-address=127.0.0.1",
                "--port=PORT",
                "--socket=socket",
                "--character-set-server=utf8mb4",
                "--default-time-zone=+00:00",
                "--log-bin=binlog",
                "--server-id=1",
                "--binlog-format=ROW",
                # Only the time to write the backlog depends on these.
                "--innodb-flush-log-at-trx-commit=0",
                "--innodb-buffer-pool-size=512M",
            ],
        )
        return port

    def run(self, *statements: str) -> list[tuple[object, ...]]:
        """Skips PostgreSQL's checkpoint, which the shared measurement runs in the source."""
        return list(super().run(*("do 0" if statement == "checkpoint" else statement for statement in statements)))


class BinlogSpoor(Spoor):
    name = "spoor with log: binlog"

    def __init__(self, source: Mariadb, target: Postgres) -> None:
        super().__init__(source, target, f"log: binlog\ntargetSchema: {source.name}")


class BinlogDebezium(Debezium):
    @staticmethod
    @functools.cache
    def classpath() -> str:
        jar_directory = HOME / "debezium-mariadb"
        subprocess.run(
            [
                "mvn",
                "-B",
                "-q",
                "-f",
                PROJECT / "scripts/benchmark/debezium-mariadb.xml",
                "dependency:copy-dependencies",
                f"-DoutputDirectory={jar_directory}",
            ],
            check=True,
            capture_output=True,
        )
        return f"{Debezium.classpath()}:{jar_directory}/*"

    def install(self, load: bool = False) -> None:
        """Loads the table, and streams a few changes so that an offset is stored."""
        (self.folder / "peer.properties").write_text(
            "\n".join(
                [
                    "name=peer",
                    "topic.prefix=peer",
                    "connector.class=io.debezium.connector.mariadb.MariaDbConnector",
                    "database.hostname=127.0.0.1",
                    f"database.port={self.source.port()}",
                    "database.user=root",
                    "database.server.id=2",
                    f"database.include.list={self.source.name}",
                    "include.schema.changes=false",
                    "tombstones.on.delete=false",
                    "schema.history.internal=io.debezium.storage.file.history.FileSchemaHistory",
                    "schema.history.internal.file.filename=schemas",
                    "offset.storage.file.filename=offsets",
                    "offset.flush.interval.ms=100",
                    "max.batch.size=8192",
                    "max.queue.size=32768",
                    "poll.interval.ms=10",
                ]
            )
        )
        self.start()
        wait_for(
            lambda: self.has_failed() or self.target.has(f"select 1 from {self.source.name}.orders where id = 1"),
            0.1,
            120,
        )
        # A stop before an offset from the stream is flushed would repeat the snapshot.
        for key in -11, -12, -13:
            statement, query = build_marker(self.source, key)
            self.source.run(statement)
            wait_for(functools.partial(self.target.has, query), 0.1, 120)
            time.sleep(0.5)
        self.stop()

    def stop(self) -> None:
        """Waits for the last flush: a signal during one leaves the offset file empty."""
        time.sleep(1)
        Spoor.stop(self)


def build_row_sql(key: str) -> str:
    return f"{key}, {key} % 10000, 'new', {key} % 99999 / 100.0, left(repeat(md5({key}), 4), 100), now(6)"


def build_insert(source: Mariadb, first_key: int, last_key: int) -> str:
    return f"insert into orders select {build_row_sql('n')} from {source.numbers(first_key, last_key)}"


def build_marker(source: Mariadb, key: int) -> tuple[str, str]:
    """Returns an insert, and the query that finds its row in the target."""
    return (
        f"insert into orders values ({build_row_sql(str(key))})",
        f"select 1 from {source.name}.orders where id = {key}",
    )


def write_batches(source: Mariadb, row_count: int, change_count: int) -> None:
    source.run(*generate_transactions(row_count, change_count, functools.partial(build_insert, source), UPDATE_SQL))


def write_single_rows(source: Mariadb, row_count: int, change_count: int) -> None:
    """A transaction for each row: two inserts to one update."""
    source.run(f"""begin not atomic for n in 1..{change_count // 3} do
        insert into orders values ({build_row_sql(f"({row_count} + 2 * n - 1)")});
        insert into orders values ({build_row_sql(f"({row_count} + 2 * n)")});
        {UPDATE_SQL} where id = 1 + n * 7919 % {row_count};
        end for; end""")


def measure_backlog(
    replicator_type: type[Spoor], write_changes: Callable[[Mariadb, int, int], None], change_count: int
) -> tuple[float, float]:
    """Returns the changes per second, less the replicator's start-up, and its peak resident megabytes."""
    source, target = LoggingMariadb(), Postgres()
    source.run(TABLE.replace("timestamptz", "timestamp(6) null"), build_insert(source, 1, change_count // 3))
    target.run(f"create schema {source.name}", TABLE.replace("orders", f"{source.name}.orders"))
    replicator = replicator_type(source, target)
    replicator.install()
    start_up_seconds = min(until_visible(replicator, *build_marker(source, key))[0] for key in (-1, -2))
    write_changes(source, change_count // 3, change_count)
    seconds, megabytes, _ = until_visible(replicator, *build_marker(source, -3))
    summary = f"select count(*), sum(id), sum(amount), sum(length(status) + ascii(note)) from {source.name}.orders"
    assert source.run(summary) == target.run(summary), f"the copy of {replicator.name} differs"
    source.drop()
    target.drop()
    return change_count / (seconds - start_up_seconds), megabytes


def compare_replicators(
    title: str, write_changes: Callable[[Mariadb, int, int], None], change_count: int
) -> Iterator[ResultRow]:
    """The replicators take turns, so that both see the same machine."""
    replicator_types: list[type[Spoor]] = [BinlogDebezium, BinlogSpoor]
    change_count = max(1, change_count // 3000) * 3000
    rounds = [
        [measure_backlog(each, write_changes, change_count) for each in replicator_types] for _ in range(ROUND_COUNT)
    ]
    peer_rate = statistics.median(results[0][0] for results in rounds)
    for replicator_type, results in zip(replicator_types, zip(*rounds, strict=True), strict=True):
        rates, megabytes = zip(*results, strict=True)
        rate = statistics.median(rates)
        figures = f"{rate:,.0f} changes/s ({min(rates):,.0f} to {max(rates):,.0f}; {rate / peer_rate:.1f}x)"
        yield f"{title}, {replicator_type.name}", figures, f"{max(megabytes):.0f} MB"


def time_batches(scale: float) -> Iterator[ResultRow]:
    return compare_replicators("binary log, 100-row transactions", write_batches, int(900_000 * scale))


def time_single_rows(scale: float) -> Iterator[ResultRow]:
    return compare_replicators("binary log, single-row transactions", write_single_rows, int(300_000 * scale))


WORKLOADS = {"binlog": time_batches, "binlog-single-rows": time_single_rows}
