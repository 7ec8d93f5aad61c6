"""What spoor costs at rest, and its memory on large input."""

import statistics
import time

import peers
from contenders import Spoor
from databases import Postgres, Sqlite, wait_for


def at_rest(spoor, jobs):
    spoor.install()
    spoor.start()
    wait_for(lambda: spoor.says("following") >= jobs, 0.1)
    time.sleep(8)
    before = spoor.cpu_seconds()
    time.sleep(10)
    figures = f"{(spoor.cpu_seconds() - before) * 10:.2f}% of a core", f"{spoor.megabytes():.0f} MB"
    spoor.stop()
    return figures


def idle(scale):
    source, target = Postgres(), Postgres()
    source.run(*(f"create table t{n}(id int primary key, v text); insert into t{n} values (1, 'v')" for n in range(500)))
    yield "idle, one job of 500 tables", *at_rest(Spoor(source, target), 1)
    source, target = Postgres(), Postgres()
    source.run(*(f"create table t{n}(id int primary key, v text)" for n in range(30)))
    spoor = Spoor(source, target, "tables: { t0: {} }")
    for n in range(1, 30):
        spoor.add_job(f"job{n}", source, target, f"tables: {{ t{n}: {{}} }}")
    yield "idle, 30 jobs", *at_rest(spoor, 30)


def start_up(scale):
    for engine in Postgres, Sqlite:
        source, target = engine(), engine()
        source.run("create table t(id int primary key)")
        spoor = Spoor(source, target)
        spoor.install()
        runs = [spoor.verb("run", "--once") for _ in range(5)]
        yield f"run --once with nothing to do, {engine.__name__}", f"{statistics.median(run[0] for run in runs):.2f} s", f"{runs[-1][1]:.0f} MB"


def memory(scale):
    with peers.pair(1) as (source, target):
        spoor = Spoor(source, target)
        spoor.install()
        rows = int(400 * scale)
        source.run(f"insert into orders(id, note) select n, repeat(md5(n::text), 32768) from generate_series(2, {rows + 1}) n")
        seconds, megabytes = spoor.verb("run", "--once")
        yield f"{rows} values of 1 MB", f"{rows / seconds:.0f} MB/s", f"{megabytes:.0f} MB"
        rows = int(9_000_000 * scale)
        source.run(peers.insert(1000, 1000 + rows), "update orders set status = 'paid' where id % 50 = 0")
        seconds, megabytes = spoor.verb("run", "--once")
        yield f"a backlog of {rows:,} inserts, clean-up included", f"{rows / seconds:,.0f} changes/s", f"{megabytes:.0f} MB"
