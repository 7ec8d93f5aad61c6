"""The replicators. Each can install its capture on an empty or loaded pair, start, and stop."""

import contextlib
import functools
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from databases import HOME, LogicalPostgres, Postgres, wait_for

PROJECT = Path(__file__).resolve().parents[2]


def kilobytes(pid, field):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field))


def cpu_seconds(pid):
    """Of all its threads, those that have ended too."""
    fields = Path(f"/proc/{pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


class Contender:
    engine, tables, log_file = Postgres, ["orders"], "log"

    def log(self):
        return (self.folder / self.log_file).read_text()

    def is_through(self):
        """Whether all earlier changes have arrived once the last one shows."""
        return True


class Spoor(Contender):
    name = "spoor"

    def __init__(self, source, target, settings="", routes=None, options=None):
        """With options, the job is on the command line."""
        self.source, self.target, self.options = source, target, options
        self.folder = Path(tempfile.mkdtemp(dir=HOME))
        (self.folder / "routes/jobs").mkdir(parents=True)
        self.add_job("main", source, target, settings)
        if routes:
            (self.folder / "routes/mine.yaml").write_text(routes)

    def add_job(self, name, source, target, settings=""):
        (self.folder / f"routes/jobs/{name}.yaml").write_text(f'source: "{source.address}"\ntarget: "{target.address}"\n{settings}')

    def verb(self, *words):
        """Runs a verb to its end, and returns its seconds and its peak resident MB."""
        start, peak = time.monotonic(), 0
        self.launch(*words)
        # The kernel's own account of the child would include this process's memory, from before the exec.
        while self.process.poll() is None:
            with contextlib.suppress(StopIteration):
                peak = self.megabytes()
            time.sleep(0.01)
        self.has_failed()
        return time.monotonic() - start, peak

    def launch(self, verb, *words):
        job = [] if self.options is None else [self.source.address, self.target.address, *self.options * (verb == "run")]
        log = open(self.folder / "log", "w")
        self.process = subprocess.Popen([PROJECT / "spoor", verb, *job, *words], cwd=self.folder, stdout=log, stderr=log)

    def says(self, words):
        return self.log().count(words)

    def has_failed(self):
        assert not self.process.poll(), self.log()

    def install(self):
        self.verb("run", "--once")

    def start(self):
        self.launch("run")

    def megabytes(self):
        return kilobytes(self.process.pid, "VmHWM") / 1024

    def cpu_seconds(self):
        return cpu_seconds(self.process.pid)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def finish(self):
        """Cleans up what a stop left in the queue."""
        self.verb("run", "--once")


class PlainRoute(Spoor):
    """routes/examples/by-hand.yaml, a row per exchange, with one such route for each table."""

    name = "plain Camel route"

    def __init__(self, source, target):
        super().__init__(source, target)
        (self.folder / "routes/jobs/main.yaml").unlink()
        (self.folder / "application.properties").write_text(f"shop.url = {source.address}\ncopy.url = {target.address}")

    def install(self):
        pipe(self.source, self.target, self.tables)
        columns = self.source.run(f"""select attname, format_type(atttypid, atttypmod), attnum = any(indkey)
            from pg_attribute join pg_index on indrelid = attrelid and indisprimary
            where attrelid = '{self.tables[0]}'::regclass and attnum > 0 order by attnum""")
        key = {name: kind for name, kind, in_key in columns if in_key}
        values = [name for name, _, in_key in columns if not in_key]

        def each(names, pattern="{0}", between=", "):
            return between.join(map(pattern.format, names))

        # A composite key is logged as a JSON array.
        pk = "{0}" if len(key) == 1 else "json_build_array({0})::text"
        parts = {name: f"cast({'e.pk' if len(key) == 1 else f'cast(e.pk as json)->>{n}'} as {kind})" for n, (name, kind) in enumerate(key.items())}
        self.source.run(self.example("sql", "create function", {f"{row}.id": pk.format(each(key, row + ".{0}")) for row in ("old", "new")}))
        (self.folder / "routes/mine.yaml").write_text(self.example("yaml", "- route:", {
            "where item.name is distinct from excluded.name": "",
            "cast(e.pk as bigint) as id": each(parts.items(), "{0[1]} as {0[0]}"),
            "i.id = cast(e.pk as bigint)": each(parts.items(), "i.{0[0]} = {0[1]}", " and "),
            "i.name": each(values, "i.{0}"),
            "(id, name) values (:#id, :#name)": f"({each([*key, *values])}) values ({each([*key, *values], ':#{0}')})",
            "(id) do update set name = excluded.name": f"({each(key)}) do update set {each(values, '{0} = excluded.{0}')}",
            "id = :#id": each(key, "{0} = :#{0}", " and "),
            "id: by-hand": "id: item",
            "greedy: true": 'greedy: true\n        scheduledExecutorService: "#pollers"'}))
        # A poll holds one connection and its onConsume needs another, so a thread for each table would exhaust the pool for good.
        (self.folder / "routes/beans.yaml").write_text(
            "- beans: [{ name: pollers, type: java.util.concurrent.ScheduledThreadPoolExecutor, constructors: { 0: 4 } }]")

    def example(self, ending, start, replacements):
        """The example's file, in which all from `start` on stands once for each table."""
        head, _, rest = (PROJECT / f"routes/examples/by-hand.{ending}").read_text().partition(start)
        for old, new in replacements.items():
            assert old in rest, old
            rest = rest.replace(old, new)
        return head + "".join(start + rest.replace("item", table) for table in self.tables)

    def is_through(self):
        return not self.source.has("select 1 from cdc_event limit 1")

    def finish(self):
        pass


def pipe(source, target, tables=("orders",)):
    """The floor of a load: binary COPY out, piped into binary COPY in."""
    for table in tables:
        reader = subprocess.Popen(source.psql(f"copy {table} to stdout binary"), stdout=subprocess.PIPE)
        subprocess.run(target.psql(f"copy {table} from stdin binary"), stdin=reader.stdout, check=True)
        reader.wait()


class Bucardo(Contender):
    name, log_file = "Bucardo", "log.bucardo"
    settings = ["statement_chunk_size=300", "log_level=terse", "mcp_loop_sleep=0.01", "ctl_sleep=0.01", "kid_sleep=0.01",
                "kid_nodeltarows_sleep=0.01", "reason_file=reason", "warning_file=warnings"]

    def __init__(self, source, target):
        self.source, self.target = source, target
        self.folder = Path(tempfile.mkdtemp(dir=HOME))
        self.folder.chmod(0o777)

    def call(self, *words, user="bucardo", database="bucardo"):
        command = ["bucardo", "--no-bucardorc", "-h", "127.0.0.1", "-p", str(self.source.port()), "-U", user, "-d", database, *words]
        with open(self.folder / "output", "a") as log:
            done = subprocess.run(command, cwd=self.folder, stdout=log, stderr=log, stdin=subprocess.DEVNULL, env=os.environ | {"NO_EMAIL": "1"})
        assert done.returncode == 0, (self.folder / "output").read_text()

    def install(self, load=False):
        self.source.run("drop database if exists bucardo with (force)")
        self.call("install", "--batch", f"--pid-dir={self.folder}", user="postgres", database="postgres")
        self.call("set", *self.settings)
        for name, database in ("a", self.source), ("b", self.target):
            self.call("add", "db", name, f"dbname={database.name}", "host=127.0.0.1", f"port={database.port()}", "user=postgres")
        self.call("add", "table", *(f"public.{table}" for table in self.tables), "db=a", "relgroup=orders")
        if not load:
            pipe(self.source, self.target, self.tables)
        self.call("add", "sync", "orders", "relgroup=orders", "dbs=a:source,b:target", f"onetimecopy={int(load)}", "analyze_after_copy=0")

    def start(self):
        self.call("start", "--sendmail=0", f"--log-destination={self.folder}")

    def pids(self):
        pids = []
        for file in self.folder.glob("*.pid"):
            # Its workers come and go.
            with contextlib.suppress(FileNotFoundError, IndexError):
                pids.append(int(file.read_text().split()[0]))
        return pids

    def megabytes(self):
        total = 0
        for pid in self.pids():
            with contextlib.suppress(OSError, StopIteration):
                total += kilobytes(pid, "VmHWM")
        return total / 1024

    def stop(self):
        pids = self.pids()
        self.call("stop")
        with contextlib.suppress(TimeoutError):
            wait_for(lambda: not self.pids(), 0.05, 60)
        for pid in {*pids, *self.pids()}:
            if Path(f"/proc/{pid}").exists():
                os.kill(pid, signal.SIGKILL)

    def finish(self):
        pass


class Debezium(Spoor):
    name, engine = "Debezium", LogicalPostgres

    @staticmethod
    @functools.cache
    def classpath():
        here, jars = PROJECT / "scripts/benchmark", HOME / "debezium"
        subprocess.run(["mvn", "-B", "-q", "-f", here / "debezium.xml", "dependency:copy-dependencies", f"-DoutputDirectory={jars}"],
                       check=True, capture_output=True)
        subprocess.run(["javac", "-cp", f"{jars}/*", "-d", jars, here / "Debezium.java"], check=True, capture_output=True)
        return f"{jars}:{jars}/*"

    def install(self, load=False):
        self.classpath()
        (self.folder / "peer.properties").write_text("\n".join([
            "name=peer", "topic.prefix=peer", "connector.class=io.debezium.connector.postgresql.PostgresConnector", "plugin.name=pgoutput",
            "database.hostname=127.0.0.1", f"database.port={self.source.port()}", "database.user=postgres", f"database.dbname={self.source.name}",
            f"slot.name={self.source.name}", "offset.storage.file.filename=offsets", "offset.flush.interval.ms=100", "tombstones.on.delete=false",
            "max.batch.size=8192", "max.queue.size=32768", "poll.interval.ms=10", f"snapshot.mode={'initial' if load else 'no_data'}"]))
        if not load:
            pipe(self.source, self.target, self.tables)
            self.source.run(f"create publication dbz_publication for table {', '.join(self.tables)}",
                            "select pg_create_logical_replication_slot(current_database(), 'pgoutput')")

    def start(self):
        log = open(self.folder / "log", "w")
        self.process = subprocess.Popen(["java", "-cp", self.classpath(), "Debezium", "peer.properties", self.target.url],
                                        cwd=self.folder, stdout=log, stderr=log)

    def stop(self):
        super().stop()
        wait_for(lambda: not self.source.has("select 1 from pg_replication_slots where active"))

    def finish(self):
        pass
