"""PostgreSQL to PostgreSQL, beside the peers."""

import statistics
import subprocess
import threading
import time
from contextlib import contextmanager
from functools import partial

from contenders import Bucardo, Debezium, PlainRoute, Spoor, pipe
from databases import LogicalPostgres, Postgres, wait_for
from transactions import ROWS_PER_TRANSACTION, generate_transactions

TABLE = "create table orders(id bigint primary key, customer_id int, status text, amount numeric(12,2), note text, updated_at timestamptz)"


def insert(first, last):
    return f"""insert into orders select n, n % 10000, 'new', n % 99999 / 100.0, left(repeat(md5(n::text), 4), 100), clock_timestamp()
               from generate_series({first}, {last}) n"""


@contextmanager
def pair(rows, engine=Postgres):
    """Ends by comparing the data."""
    source, target = engine(), Postgres()
    source.run(TABLE, insert(1, rows))
    target.run(TABLE)
    yield source, target
    assert source.checksum("orders") == target.checksum("orders"), "the copy differs"
    source.drop()
    target.drop()


def change(source, rows, changes):
    source.run("set synchronous_commit = off")
    statements = list(generate_transactions(rows, changes, insert, "update orders set status = 'paid', amount = amount + 1, updated_at = now()"))
    source.run(*statements)
    return len(statements) * ROWS_PER_TRANSACTION


def until_visible(contender, last_change, query):
    """Seconds from launch until the last change shows, the peak resident MB, and the CPU seconds of spoor's target connections."""
    contender.source.run(last_change)
    contender.target.settle()
    contender.source.run("checkpoint")
    start = time.monotonic()
    contender.start()
    try:
        wait_for(lambda: contender.target.has(query) and contender.is_through(), 0.01, 300)
    except TimeoutError:
        raise TimeoutError(f"{contender.name} did not catch up. Its log ends:\n{contender.log()[-4000:]}") from None
    figures = time.monotonic() - start, contender.megabytes(), contender.target.cpu_seconds()
    contender.stop()
    return figures


def marker(key):
    return insert(key, key), f"select 1 from orders where id = {key}"


def backlog_rate(make, changes, *job):
    with pair(changes // 3, make.engine) as (source, target):
        contender = make(source, target, *job)
        contender.install()
        source.settle()
        launch = min(until_visible(contender, *marker(key))[0] for key in (-1, -2))
        count = change(source, changes // 3, changes)
        seconds, megabytes, busy = until_visible(contender, *marker(-3))
    return count / (seconds - launch), megabytes, busy / (seconds - launch)


def thrice(unit, measures):
    """The measures take turns, so that all see the same machine."""
    rounds = [[measure() for measure in measures.values()] for _ in range(3)]
    for title, runs in zip(measures, zip(*rounds)):
        rates, megabytes, busy = zip(*runs)
        share = f"; the target's own CPU is {statistics.median(busy):.0%} of the time" if busy[0] else ""
        yield title, f"{statistics.median(rates):,.0f} {unit}/s ({min(rates):,.0f} to {max(rates):,.0f}){share}", f"{max(megabytes):.0f} MB" if megabytes[0] else ""


def backlog(scale):
    return thrice("changes", {f"backlog, {make.name}": partial(backlog_rate, make, max(3000, int(changes * scale)))
                              for make, changes in [(Spoor, 900_000), (Bucardo, 900_000), (Debezium, 900_000), (PlainRoute, 9_000)]})


def settings(scale):
    passing = "- from: { uri: 'direct:pass', steps: [ { removeHeader: nothing } ] }"
    jobs = [
        ("no settings",),
        ("where, columns and as", "tables: { orders: { as: orders, where: customer_id > -9, columns: [id, customer_id, status, amount, note, updated_at] } }"),
        ("pass-through steps", "steps: direct:pass", passing),
    ]
    return thrice("changes", {f"backlog, spoor with {name}": partial(backlog_rate, Spoor, int(900_000 * scale), *job) for name, *job in jobs})


def load_rate(make, rows):
    with pair(rows, make.engine if make else Postgres) as (source, target):
        contender = make and make(source, target)
        if make in (Bucardo, Debezium):
            contender.install(load=True)
        source.settle()
        start = time.monotonic()
        if not make:
            pipe(source, target)
            return rows / (time.monotonic() - start), None, 0
        contender.start()
        wait_for(lambda: contender.says("following") if make is Spoor else target.has(f"select 1 from orders where id = {rows}"), 0.05)
        seconds = time.monotonic() - start
        figures = rows / seconds, contender.megabytes(), target.cpu_seconds() / seconds
        contender.stop()
        return figures


def load(scale):
    return thrice("rows", {f"load, {make.name if make else 'binary COPY through a pipe'}": partial(load_rate, make, int(rows * scale))
                           for make, rows in [(None, 3_000_000), (Spoor, 3_000_000), (Bucardo, 3_000_000), (Debezium, 1_000_000)]})


def verify(scale):
    with pair(int(3_000_000 * scale)) as (source, target):
        spoor = Spoor(source, target)
        spoor.install()
        source.settle()
        target.settle()
        start = time.monotonic()
        for side in source, target:
            subprocess.run(side.psql("copy orders to stdout"), stdout=subprocess.DEVNULL, check=True)
        reading = time.monotonic() - start
        seconds, megabytes = spoor.verb("verify")
        yield "verify", f"{seconds:.1f} s; reading both tables out {reading:.1f} s", f"{megabytes:.0f} MB"


def latencies(source, target, first, seconds):
    """Milliseconds from commit to visible, at 100 inserts a second, seen by polling each millisecond."""
    last, seen = first + 100 * seconds - 1, {}

    def watch():
        cursor, top = target.connect().cursor(), first - 1
        cursor.execute("prepare newer as select id from orders where id > $1")
        while top < last:
            cursor.execute(f"execute newer({top})")
            for (key,) in cursor.fetchall():
                seen[key], top = time.monotonic(), max(top, key)
            time.sleep(0.001)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    committed, start = {}, time.monotonic()
    for key in range(first, last + 1):
        time.sleep(max(0, start + (key - first) / 100 - time.monotonic()))
        source.run(insert(key, key))
        committed[key] = time.monotonic()
    watcher.join()
    return [1000 * (seen[key] - committed[key]) for key in committed]


def percentiles(samples):
    cuts = statistics.quantiles(samples, n=100)
    return f"p50 {cuts[49]:.1f} ms, p99 {cuts[98]:.1f} ms"


def latency(scale):
    for make in Spoor, Bucardo, Debezium, PlainRoute:
        with pair(10_000, make.engine) as (source, target):
            contender = make(source, target)
            contender.install()
            source.settle()
            contender.start()
            latencies(source, target, 100_000, 4)
            yield f"latency, {make.name}", percentiles(latencies(source, target, 200_000, max(2, int(20 * scale)))), f"{contender.megabytes():.0f} MB"
            contender.stop()


def long_transaction(scale):
    """On a server of its own, a transaction has written to the table and stays open."""
    with pair(10_000, LogicalPostgres) as (source, target):
        spoor = Spoor(source, target)
        spoor.install()
        spoor.start()
        latencies(source, target, 100_000, 4)
        idler = source.connect().cursor()
        idler.execute(f"begin isolation level repeatable read; {insert(-1, -1)}")
        seconds = max(2, int(60 * scale))
        for tenth in range(1, 11):
            before = spoor.cpu_seconds() + source.cpu_seconds()
            samples = latencies(source, target, (1 + tenth) * 100_000, seconds)
            busy = (spoor.cpu_seconds() + source.cpu_seconds() - before) / seconds
            if tenth in (1, 5, 10):
                yield (f"latency after {tenth * seconds} s beside an open transaction",
                       f"{percentiles(samples)}; spoor and its polls {busy:.0%} of a core", f"{spoor.megabytes():.0f} MB")
        idler.execute("commit")
        spoor.stop()
        spoor.finish()


def write_cost(scale):
    rows, times = int(200_000 * scale), {}
    for make in None, Spoor, Bucardo, PlainRoute:
        with pair(0) as (source, target):
            if make:
                make(source, target).install()
            samples = []
            for _ in range(7):
                source.run("checkpoint", "begin")
                start = time.monotonic()
                source.run(insert(1, rows))
                samples.append(time.monotonic() - start)
                source.run("rollback", "vacuum")
            times[make] = statistics.median(samples)
        if make:
            yield f"bulk insert on the source, {make.name}", f"{times[make] / times[None]:.2f}x", ""
