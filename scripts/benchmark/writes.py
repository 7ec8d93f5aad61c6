"""What the triggers cost an application, on every engine."""

import statistics
import time

from contenders import Spoor
from databases import Mariadb, Postgres, Sqlite
from shapes import ORDERS

# Two floors: a trigger that appends the key to a table with no index, and one that fills a table of the log's shape.
QUEUE = "create table events(id {}, table_name text, pk text, action char(1), ts {})"
SHAPES = {
    (Sqlite, "queue"): [QUEUE.format("integer primary key autoincrement", "real default (julianday('now'))")],
    (Postgres, "queue"): [QUEUE.format("bigserial primary key", "timestamptz default now()")],
    (Mariadb, "queue"): [QUEUE.format("bigint auto_increment primary key", "datetime(3) default now(3)")],
    (Sqlite, "ledger"): ["create table entries(table_id, rowid, deleted, updated_ms, primary key(table_id, rowid)) without rowid",
                         "create index by_time on entries(updated_ms)"],
}
ENTER = {"queue": "insert into events(table_name, pk, action) select 'shaped', new.id, 'i'",
         "ledger": "insert or replace into entries select 1, new.id, null, cast((julianday('now') - 2440587.5) * 86400000 as integer)"}
TABLES = "plain", "t0", "bare", "shaped"


def trigger(engine, table, insert):
    if engine is not Postgres:
        return f"create trigger {table} after insert on {table} for each row begin {insert}; end"
    return f"""create function {table}() returns trigger language plpgsql as $$begin {insert.replace("new.", "")} from added; return null; end$$;
               create trigger {table} after insert on {table} referencing new table as added execute function {table}()"""


def medians(source, statements):
    """Seconds for each table. They take turns, so that all see the same machine."""
    samples = {table: [] for table in TABLES}
    for statement in statements:
        for table, times in samples.items():
            start = time.monotonic()
            source.run(statement.replace("TABLE", table))
            times.append(time.monotonic() - start)
    return [statistics.median(times) for times in samples.values()]


def writes(scale):
    count, rows = int(5000 * scale), int(200_000 * scale)
    for (engine, log), shape in SHAPES.items():
        source, target = engine(), Sqlite()
        source.run(*map(ORDERS.create, TABLES), "create table appended(id int)", *shape,
                   trigger(engine, "bare", "insert into appended select new.id"), trigger(engine, "shaped", ENTER[log]))
        spoor = Spoor(source, target, f"log: {log}\ntables: {{ t0: {{}} }}")
        spoor.install()
        single = (f"insert into TABLE values ({-n}, 1, 'new', 1.5, '{'x' * 96}', '2026-03-01')" for n in range(1, count + 1))
        bulk = (ORDERS.insert(source, "TABLE", n * rows + 1, (n + 1) * rows) for n in range(7))
        (alone, one, _, _), (plain, many, bare, shaped) = medians(source, single), medians(source, bulk)
        yield (f"inserts on {engine.__name__} with the {log}",
               f"one row {one * 1e6:.0f} µs for {alone * 1e6:.0f} µs, {one / alone:.2f}x;"
               f" {rows:,} rows {many:.2f} s for {plain:.2f} s, {many / plain:.2f}x; floors {bare / plain:.2f}x and {shaped / plain:.2f}x", "")
        spoor.finish()
        spoor.verb("verify")
        source.drop()
        target.drop()
