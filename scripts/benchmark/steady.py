"""The steady state, beside PostgreSQL's own replication: single inserts, and pgbench."""

import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from contenders import Spoor
from databases import LogicalPostgres, Postgres, wait_for
from load_peers import NativeReplication
from peers import latencies, pair

ResultRow = tuple[str, str, str]
Replicator = NativeReplication | Spoor
ReplicatorFactory = Callable[[Postgres, Postgres], Replicator]

REPLICATORS: dict[str, ReplicatorFactory] = {
    NativeReplication.name: NativeReplication,
    "spoor with the queue": Spoor,
    "spoor with log: wal": partial(Spoor, settings="log: wal"),
}
PGBENCH_TABLES = ["pgbench_accounts", "pgbench_branches", "pgbench_tellers", "pgbench_history"]
WARM_UP_SECONDS = 8


def read_busy_seconds() -> float:
    """Returns the CPU time of all processes: user, nice, system, and both kinds of interrupt."""
    ticks = [int(field) for field in Path("/proc/stat").read_text().split()[1:8]]
    return (sum(ticks) - ticks[3] - ticks[4]) / 100


def format_megabytes(megabytes: float) -> str:
    return f"{megabytes:.0f} MB" if megabytes else ""


def measure_inserts(create_replicator: ReplicatorFactory, seconds: int) -> tuple[float, float, float, float]:
    """Returns the p50 and p99 latency in milliseconds, the busy cores, and the peak resident megabytes."""
    with pair(10_000, LogicalPostgres) as (source, target):
        replicator = create_replicator(source, target)
        replicator.install()
        source.settle()
        replicator.start()
        latencies(source, target, 100_000, WARM_UP_SECONDS)
        start_busy_seconds, start_time = read_busy_seconds(), time.monotonic()
        percentiles = statistics.quantiles(latencies(source, target, 200_000, seconds), n=100)
        core_count = (read_busy_seconds() - start_busy_seconds) / (time.monotonic() - start_time)
        megabytes = replicator.megabytes()
        replicator.stop()
    return percentiles[49], percentiles[98], core_count, megabytes


def time_inserts(scale: float) -> Iterator[ResultRow]:
    results = {name: measure_inserts(factory, max(2, int(20 * scale))) for name, factory in REPLICATORS.items()}
    _, native_p99, native_core_count, _ = results[NativeReplication.name]
    for name, (p50, p99, core_count, megabytes) in results.items():
        yield (
            f"100 inserts a second, {name}",
            f"p50 {p50:.1f} ms, p99 {p99:.1f} ms ({p99 / native_p99:.1f}x); "
            f"{core_count:.2f} cores busy ({core_count / native_core_count:.2f}x)",
            format_megabytes(megabytes),
        )


def run_pgbench(database: Postgres, *options: str) -> str:
    command = ["pgbench", "-h", "127.0.0.1", "-p", str(database.port()), "-U", "postgres", *options, database.name]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def measure_pgbench(create_replicator: ReplicatorFactory, seconds: int) -> tuple[float, float]:
    """Returns the transactions per second until the copy has them all, and the peak resident megabytes."""
    source, target = LogicalPostgres(), Postgres()
    run_pgbench(source, "--initialize", "--scale=10")
    run_pgbench(target, "--initialize", "--init-steps=dtp")
    replicator = create_replicator(source, target)
    replicator.tables = PGBENCH_TABLES
    replicator.install()
    source.settle()
    target.settle()
    replicator.start()

    def replicate_transactions(duration_seconds: int) -> int:
        output = run_pgbench(source, "--no-vacuum", "--client=4", "--protocol=prepared", f"--time={duration_seconds}")
        count_query = "select count(*) from pgbench_history"
        expected_count = source.run(count_query)
        wait_for(lambda: target.run(count_query) == expected_count, 0.02)
        return int(re.findall(r"actually processed: (\d+)", output)[0])

    replicate_transactions(WARM_UP_SECONDS // 2)
    start_time = time.monotonic()
    rate = replicate_transactions(seconds) / (time.monotonic() - start_time)
    megabytes = replicator.megabytes()
    replicator.stop()
    for table in PGBENCH_TABLES:
        assert source.checksum(table) == target.checksum(table), f"the copy of {table} differs"
    source.drop()
    target.drop()
    return rate, megabytes


def time_pgbench(scale: float) -> Iterator[ResultRow]:
    results = {name: measure_pgbench(factory, max(2, int(20 * scale))) for name, factory in REPLICATORS.items()}
    native_rate, _ = results[NativeReplication.name]
    for name, (rate, megabytes) in results.items():
        yield f"pgbench, {name}", f"{rate:,.0f} transactions/s ({rate / native_rate:.2f}x)", format_megabytes(megabytes)


WORKLOADS = {"steady-inserts": time_inserts, "pgbench": time_pgbench}
