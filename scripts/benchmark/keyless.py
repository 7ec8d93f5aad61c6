"""The latency of an append to a table without a key, by the table's size."""

import time
from collections.abc import Iterator

from contenders import Spoor
from databases import Postgres, wait_for
from loads import ResultRow, scale_count
from peers import percentiles

APPEND_INTERVAL_SECONDS = 0.02
WARM_UP_COUNT = 50


def measure_append(source: Postgres, target: Postgres, value: int) -> float:
    """Returns the milliseconds from the source's commit until the target shows `value`."""
    time.sleep(APPEND_INTERVAL_SECONDS)
    # The table has no index, so the poll reads only its last pages.
    ((page_count,),) = target.run("select pg_relation_size('event') / current_setting('block_size')::int")
    query = f"select 1 from event where ctid >= '({max(0, page_count - 2)},0)' and n = {value}"
    source.run(f"insert into event values ({value}, now(), 'appended')")
    start_time = time.monotonic()
    wait_for(lambda: target.has(query), 0.001, 120)
    return 1000 * (time.monotonic() - start_time)


def keyless_latency(scale: float) -> Iterator[ResultRow]:
    for row_count in 10_000, scale_count(10_000_000, scale):
        source, target = Postgres(), Postgres()
        source.run(
            "create table event(n bigint, created_at timestamptz, note text)",
            f"insert into event select n, now(), 'existing' from generate_series(1, {row_count}) n",
        )
        spoor = Spoor(source, target)
        spoor.install()
        source.settle()
        target.settle()
        spoor.start()
        append_count = WARM_UP_COUNT + max(20, int(500 * scale))
        samples = [measure_append(source, target, -index) for index in range(1, append_count + 1)]
        megabytes = spoor.megabytes()
        spoor.stop()
        assert source.checksum("event") == target.checksum("event"), "the copy differs"
        title = f"append to a keyless table of {row_count:,} rows"
        yield title, percentiles(samples[WARM_UP_COUNT:]), f"{megabytes:.0f} MB"
        source.drop()
        target.drop()
