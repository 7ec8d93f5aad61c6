"""PostgreSQL's own publication and subscription, and pgloader."""

import subprocess
import time
from pathlib import Path

from contenders import Contender, pipe
from databases import HOME, LogicalPostgres, Mariadb, Postgres, wait_for


class NativeReplication(Contender):
    """The target must have the tables. The interface is that of the other contenders."""

    name = "PostgreSQL's own replication"
    engine = LogicalPostgres

    def __init__(self, source: Postgres, target: Postgres) -> None:
        self.source = source
        self.target = target
        self.copies_data = False

    def install(self, load: bool = False) -> None:
        self.copies_data = load
        if not load:
            pipe(self.source, self.target, self.tables)
        # The launcher starts at most one worker in this interval.
        self.target.run("alter system set wal_retrieve_retry_interval = '10ms'", "select pg_reload_conf()")
        self.source.run(
            "create publication peer for all tables",
            "select pg_create_logical_replication_slot(current_database(), 'pgoutput')",
        )

    def start(self) -> None:
        self.target.run(
            f"""create subscription peer
            connection 'host=127.0.0.1 port={self.source.port()} user=postgres dbname={self.source.name}'
            publication peer
            with (binary = true, create_slot = false, slot_name = {self.source.name}, copy_data = {self.copies_data})"""
        )

    def stop(self) -> None:
        """The target must have every change, since the slot is advanced past them."""
        self.target.run(
            "alter subscription peer disable",
            "alter subscription peer set (slot_name = none)",
            "drop subscription peer",
        )
        wait_for(lambda: not self.source.has("select 1 from pg_replication_slots where active"))
        self.source.run("select pg_replication_slot_advance(current_database(), pg_current_wal_flush_lsn())")

    def megabytes(self) -> float:
        """It has no process beside the servers."""
        return 0

    def log(self) -> str:
        return (HOME / "postgres/log").read_text()

    def measure_load(self) -> float:
        """Returns the seconds until every table is copied, and then uninstalls the replication."""
        self.install(load=True)
        start_time = time.monotonic()
        self.start()
        wait_for(lambda: not self.target.has("select 1 from pg_subscription_rel where srsubstate in ('i', 'd')"), 0.02)
        seconds = time.monotonic() - start_time
        wait_for(lambda: not self.target.has("select 1 from pg_subscription_rel where srsubstate <> 'r'"), 0.05)
        self.stop()
        self.source.run("select pg_drop_replication_slot(current_database())", "drop publication peer")
        return seconds


def measure_pgloader(source: Mariadb, target: Postgres) -> float:
    """Returns the seconds in which pgloader creates, fills and indexes the tables."""
    command_file: Path = HOME / "pgloader.load"
    command_file.write_text(
        f"""load database
        from mysql://root@127.0.0.1:{source.port()}/{source.name}
        into postgresql://postgres@127.0.0.1:{target.port()}/{target.name}
        with prefetch rows = 10000
        alter schema '{source.name}' rename to 'public';"""
    )
    start_time = time.monotonic()
    subprocess.run(["pgloader", "--root-dir", HOME / "pgloader", command_file], check=True, capture_output=True)
    return time.monotonic() - start_time
