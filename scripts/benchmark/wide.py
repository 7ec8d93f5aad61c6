"""Every pair of engines, the ledger, and odd shapes, each beside Floor.java. Start-up and DDL are left out of both."""

import os
import subprocess
import time
from decimal import Decimal
from itertools import product
from statistics import median
from types import SimpleNamespace

from contenders import PROJECT, Spoor
from databases import HOME, Mariadb, Postgres, Sqlite, wait_for
from delay import Delay
from shapes import ORDERS, SHAPES, declare

ENGINES = Sqlite, Postgres, Mariadb


def floor(source, target, steps):
    (HOME / "steps").write_text("".join("\t".join((*step, "")) + "\n" for step in steps))
    target.settle()
    return float(subprocess.check_output(["java", "-cp", f"{PROJECT}/target/lib/*", PROJECT / "scripts/benchmark/Floor.java",
                                          source.url, target.url, HOME / "steps"], stderr=subprocess.DEVNULL))


def catch_up(shape, target):
    """The floor's steps for a backlog whose keys are known."""
    postgres = isinstance(target, Postgres)
    yield "run", "", f"create temporary table gone({declare(shape.key)})"
    yield "copy", "gone", f"select {shape.keys} from dirty where action = 'd'"
    if postgres:
        yield "run", "", "create temporary table changed(like t0)"
    for table in shape.names:
        yield "copy", table, f"select * from {table} where {shape.among('i')}"
        changed = f"select * from {table} where {shape.among('u')}"
        if postgres:
            yield "copy", "changed", changed
            yield "run", "", f"insert into {table} select * from changed {target.upsert(shape.keys, shape.values)}; delete from changed"
        else:
            yield "copy", table, changed, target.upsert(shape.keys, shape.values)
        yield "run", "", target.delete_listed(table, shape.keys, "gone")


def until_caught_up(spoor):
    """Seconds from launch until the target has committed a pull."""
    spoor.target.settle()
    now, start = int(time.time() * 1000), time.monotonic()
    spoor.start()
    wait_for(lambda: spoor.target.has(f"select 1 from spoor_jobs where caught_up_ms > {now}") or spoor.has_failed(), 0.01)
    seconds = time.monotonic() - start
    wait_for(lambda: spoor.says("following"), 0.01)
    megabytes = spoor.megabytes()
    spoor.stop()
    return seconds, megabytes


def content(database, shape):
    def plain(value):
        return float(value) if isinstance(value, (int, float, Decimal)) else str(value)

    return [sum(hash(tuple(map(plain, row))) for row in database.run(f"select * from {table}")) for table in shape.names]


def user_made(database, shape):
    database.run(*map(shape.create, shape.names), *shape.constraints)


def filled(engine, shape, rows):
    source = engine()
    source.run(f"create table dirty(action char(1), {declare(shape.key)}, primary key({shape.keys}))")
    for table in shape.names:
        source.run(shape.create(table), shape.insert(source, table, 1, rows))
    return source


def new_job(source_engine, engine, shape, rows, options, delay):
    """With options, the job is on the command line. Without, it has a file."""
    source, target = filled(source_engine, shape, rows), engine()
    if shape.constraints:
        user_made(target, shape)
    source.settle()
    for database in (source, target) if delay else ():
        delay.route(database)
    return Spoor(source, target, "tables: { dirty*: skip }", options=options)


def set_up(spoor):
    """Seconds from launch until triggers and tables are made, and one row of each is loaded."""
    seconds = until_caught_up(spoor)[0]
    spoor.source.drop()
    spoor.target.drop()
    return seconds


def install_ledger(source):
    """Seconds that it takes to enter the rows, which is set-up too. The second call has nothing to do."""
    def timed():
        start = time.monotonic()
        subprocess.run([PROJECT / "spoor", "ledger", source.address], check=True, capture_output=True)
        return time.monotonic() - start

    return timed() - timed()


def run(title, source_engine, engine, shape, scale, options=None, delay=None):
    rows = shape.rows(scale)
    first_launch = min(set_up(new_job(source_engine, engine, shape, 1, options, delay)) for _ in range(2))
    spoor, twin = new_job(source_engine, engine, shape, rows, options, delay), engine()
    source, target = spoor.source, spoor.target
    user_made(twin, shape)
    if delay:
        delay.route(twin)

    entering = install_ledger(source) if "ledger" in (options or ()) else 0
    load = until_caught_up(spoor)
    load_floor = floor(source, twin, [("copy", table, f"select * from {table}") for table in shape.names])
    spoor.finish()
    launches = []
    for _ in range(3):
        for database in source, twin:
            database.run(f"update t0 set customer_id = 1 + {len(launches)} where ({shape.keys}) = ({first_key(source, shape)})")
        launches.append(until_caught_up(spoor)[0])
    launch = min(launches)
    changes = shape.change(source, rows)
    backlog = until_caught_up(spoor)
    backlog_floor = floor(source, twin, list(catch_up(shape, twin)))
    expected = content(source, shape)
    assert content(target, shape) == expected, "the copy differs"
    assert content(twin, shape) == expected, "the floor's copy differs"
    spoor.finish()
    seconds, megabytes = spoor.verb("verify")
    read_floor = floor(source, target, [(step, "", f"select * from {table}") for table in shape.names for step in ("read", "read-target")])

    for database in source, target, twin:
        database.drop()
    return SimpleNamespace(
        title=f"{title}: {rows * shape.tables:,} rows, {changes:,} changes", launch=launch, set_up=max(0, first_launch - launch) + entering,
        cells={"load": (load[0] - first_launch, load_floor), "backlog": (backlog[0] - launch, backlog_floor), "verify": (seconds - launch, read_floor)},
        megabytes=max(load[1], backlog[1], megabytes))


def measure(*case, **how):
    """Medians of BENCH_RUNS runs, each with databases of its own."""
    runs = [run(*case, **how) for _ in range(int(os.environ.get("BENCH_RUNS", 1)))]

    def beside(cell):
        taken, least = map(median, zip(*(each.cells[cell] for each in runs)))
        return f"{cell} {max(0, taken):.2f} s / {least:.2f} s"

    return (runs[0].title,
            "; ".join([*map(beside, runs[0].cells), f"start-up {median(each.launch for each in runs):.2f} s",
                       f"set-up {median(each.set_up for each in runs):.2f} s"]),
            f"{max(each.megabytes for each in runs):.0f} MB")


def first_key(source, shape):
    return ", ".join(repr(value) for value in source.run(f"select {shape.keys} from t0 order by {shape.keys} limit 1")[0])


def pairs(scale):
    for size, (source, target) in product((scale, 10 * scale), product(ENGINES, ENGINES)):
        yield measure(f"{source.__name__} to {target.__name__}", source, target, ORDERS, size, ["--tables", "t0"])


def ledger(scale):
    for size, target in product((scale, 10 * scale), ENGINES):
        yield measure(f"ledger to {target.__name__}", Sqlite, target, ORDERS, size, ["--tables", "t0", "--log", "ledger"])


def shapes(scale):
    for size, shape in product((scale, 10 * scale), SHAPES):
        yield measure(shape.name, Postgres, Postgres, shape, size)


def far(scale):
    delay = Delay(Postgres.port(), 0.005)
    for size in scale, 10 * scale:
        yield measure("10 ms of round trip", Postgres, Postgres, ORDERS, size, delay=delay)
