"""Dolt to PostgreSQL. Start-up is left out: a running job is timed from the move of its branch."""

import shutil
import statistics
import time

from contenders import Spoor
from databases import Dolt, Postgres, wait_for


class Followed:
    """A table on main, which spoor follows, and a branch on which commits are prepared."""

    def __init__(self, rows):
        self.source, self.target = Dolt(), Postgres()
        self.source.run("create table rate(id int primary key, v int, note varchar(40))", "insert into rate values (0, 0, md5('0'))")
        for size in (2 ** power for power in range(rows.bit_length())):
            self.source.run(f"insert into rate select id + {size}, 0, md5(id + {size}) from rate where id + {size} < {rows}")
        self.source.run("call dolt_commit('-Am', 'base')", "call dolt_checkout('-b', 'next')")
        self.version = 0
        self.spoor = Spoor(self.source, self.target)
        self.spoor.install()
        self.target.settle()
        self.spoor.start()
        for _ in range(20):
            self.commit(0, 10)
            self.publish()

    def commit(self, first, count):
        self.version += 1
        self.source.run(f"update rate set v = {self.version} where id >= {first} and id < {first + count}", "call dolt_commit('-am', 'work')")

    def publish(self):
        """Seconds from moving main to the last commit until the target has that."""
        (head,), = self.source.run("select hashof('next')")
        self.source.run("call dolt_branch('-f', 'main', 'next')")
        start = time.monotonic()
        wait_for(lambda: self.target.has(f"select 1 from pulls where commit_hash = '{head}'"), 0.002)
        return time.monotonic() - start

    def small_commit(self):
        return statistics.median(self.commit(100 * n, 100) or self.publish() for n in range(15)) * 1000

    def close(self):
        megabytes = self.spoor.megabytes()
        self.spoor.stop()
        self.spoor.verb("verify")
        return f"{megabytes:.0f} MB"


def dolt(scale):
    if not shutil.which("dolt"):
        yield "Dolt", "skipped: dolt is not on the PATH", ""
        return
    job = Followed(10_000)
    yield "Dolt, a 100-row commit to 10,000 rows", f"{job.small_commit():.0f} ms", ""
    more = int(10_000 * scale)
    job.source.run(*["call dolt_commit('--allow-empty', '-m', 'idle')"] * more)
    job.publish()
    yield f"Dolt, the same after {more:,} more commits", f"{job.small_commit():.0f} ms", job.close()

    rows = int(1_000_000 * scale)
    job = Followed(rows)
    yield f"Dolt, a 100-row commit to {rows:,} rows", f"{job.small_commit():.0f} ms", ""
    half = rows // 2
    for kind, statement in ("new", f"insert into rate select id + {rows}, v, note from rate where id < {half}"), ("changed", f"update rate set v = v + 1 where id < {half}"):
        job.source.run(statement, "call dolt_commit('-am', 'bulk')")
        reading = job.source.read_out("select diff_type, from_id, to_id, to_v, to_note from dolt_diff('main', 'next', 'rate')")
        yield f"Dolt, a diff of {half:,} {kind} rows", f"{job.publish():.2f} s; merely reading it {reading:.2f} s", f"{job.spoor.megabytes():.0f} MB"
    job.close()
    start = time.monotonic()
    job.target.run(f"update rate set v = v + 1 where id < {half}")
    yield "PostgreSQL's own update of those rows", f"{time.monotonic() - start:.2f} s", ""

    rows = int(100_000 * scale)
    job = Followed(rows)
    for n in range(100):
        job.commit(n * rows // 100, 10)
    hashes = ", ".join(f"'{commit}'" for commit, in job.source.run("select commit_hash from dolt_log('main..next')"))
    job.commit(0, 1)
    yield f"Dolt, 100 ten-row commits to {rows:,} rows, applied", f"{job.publish() * 1000:.0f} ms", job.close()
    yield "Dolt, those commits read from dolt_history_rate", f"{job.source.read_out(f'select * from dolt_history_rate where commit_hash in ({hashes})'):.1f} s", ""
