"""A history from triggers, beside the same triggers drained by a piped COPY."""

import subprocess
import time
from collections.abc import Iterator

from contenders import Spoor
from databases import Postgres
from peers import TABLE, change, insert

ResultRow = tuple[str, str, str]

QUEUE = "cdc_event_main"
# An event is its action, a layout of 8 characters, and one or two records. No value here has a parenthesis.
DRAIN_QUERY = f"""copy (select (image).*, left(pk, 1), position, ts
                        from (select substr(pk, greatest(10, strpos(pk, ')(') + 1))::orders as image,
                                pk, id as position, ts
                              from {QUEUE} order by id offset 0) events) to stdout binary"""


def create_backlog(change_count: int) -> tuple[Spoor, int]:
    """Returns a job whose queue has about change_count changes, and their exact number."""
    source, target = Postgres(), Postgres()
    source.run(TABLE, insert(1, change_count))
    job = Spoor(source, target, "history: true\n")
    job.install()
    logged_count = change(source, change_count, change_count)
    source.settle()
    return job, logged_count


def drain_with_copy(job: Spoor) -> float:
    """Appends the queue to the history, deletes its events, and returns the seconds."""
    start_time = time.monotonic()
    reader = subprocess.Popen(job.source.psql(DRAIN_QUERY), stdout=subprocess.PIPE)
    subprocess.run(job.target.psql("copy orders_history from stdin binary"), stdin=reader.stdout, check=True)
    assert reader.wait() == 0
    job.source.run(f"delete from {QUEUE}")
    return time.monotonic() - start_time


def time_history(scale: float) -> Iterator[ResultRow]:
    change_count = max(3000, int(1_000_000 * scale))
    results = []
    for uses_spoor in (True, False):
        job, logged_count = create_backlog(change_count)
        results.append(job.verb("run", "--once") if uses_spoor else (drain_with_copy(job), 0))
        assert job.target.run("select count(*) from orders_history") == [(change_count + logged_count,)]
        job.source.drop()
        job.target.drop()
    (seconds, megabytes), (peer_seconds, _) = results
    yield (
        f"history: backlog of {logged_count:,} changes",
        f"{seconds:.1f} s; a piped COPY {peer_seconds:.1f} s, so {seconds / peer_seconds:.2f}x its time",
        f"{megabytes:.0f} MB",
    )


WORKLOADS = {"history": time_history}
