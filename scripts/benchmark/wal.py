"""Beside PostgreSQL's own replication: a backlog with either log, and the write cost of `log: wal`."""

import statistics
import time
from collections.abc import Iterator
from functools import partial

from contenders import Spoor
from databases import LogicalPostgres, Postgres
from load_peers import NativeReplication
from peers import backlog_rate, insert, pair, thrice

ResultRow = tuple[str, str, str]


class WalSpoor(Spoor):
    name = "spoor with log: wal"
    engine = LogicalPostgres

    def __init__(self, source: Postgres, target: Postgres) -> None:
        super().__init__(source, target, "log: wal")


CONTENDERS: list[type[NativeReplication | Spoor]] = [NativeReplication, Spoor, WalSpoor]


def time_backlog(scale: float) -> Iterator[ResultRow]:
    change_count = max(3000, int(900_000 * scale))
    yield from thrice(
        "changes", {f"backlog, {make.name}": partial(backlog_rate, make, change_count) for make in CONTENDERS}
    )


def time_statement(source: Postgres, statement: str) -> float:
    """Returns the seconds that `statement` takes, and rolls it back."""
    source.run("checkpoint", "begin")
    start_time = time.monotonic()
    source.run(statement)
    seconds = time.monotonic() - start_time
    source.run("rollback", "vacuum")
    return seconds


def time_write_cost(scale: float) -> Iterator[ResultRow]:
    row_count = max(1000, int(200_000 * scale))
    statements = {"insert": insert(row_count + 1, 2 * row_count), "update": "update orders set amount = amount + 1"}
    with pair(row_count, LogicalPostgres) as (plain, plain_copy), pair(row_count, LogicalPostgres) as (source, target):
        NativeReplication(plain, plain_copy).install()
        WalSpoor(source, target).install()
        for name, statement in statements.items():
            ratios = [time_statement(source, statement) / time_statement(plain, statement) for _ in range(7)]
            title = f"bulk {name} on the source, {WalSpoor.name} against {NativeReplication.name}"
            yield title, f"{statistics.median(ratios):.2f}x", ""


WORKLOADS = {"backlog-native": time_backlog, "wal-write-cost": time_write_cost}
