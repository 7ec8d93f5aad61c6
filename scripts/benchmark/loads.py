"""First loads. Each time includes the start of the process, the schema, and the keys."""

import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial

from bandwidth_proxy import BandwidthProxy
from contenders import Spoor, pipe
from databases import LogicalPostgres, Mariadb, Postgres, Sqlite
from load_peers import NativeReplication, measure_pgloader
from peers import TABLE, insert
from search_servers import Search

ResultRow = tuple[str, str, str]
# The seconds of a load, and its peak resident megabytes or 0.
Measurement = tuple[float, float]
SqlDatabase = Postgres | Mariadb | Sqlite

ROUND_COUNT = 3
SECONDARY_INDEXES = ["customer_id", "status, amount", "updated_at"]


def scale_count(count: int, scale: float) -> int:
    return max(2, int(count * scale))


def create_orders(row_count: int, key_type: str = "bigint") -> Postgres:
    source = LogicalPostgres()
    key = "md5(n::text)::uuid" if key_type == "uuid" else "n"
    source.run(TABLE.replace("bigint", key_type), insert(1, row_count).replace("select n,", f"select {key},"))
    source.settle()
    return source


def run_spoor(
    source: SqlDatabase, target: SqlDatabase | Search, job_settings: str = "", properties: str = ""
) -> Measurement:
    """Loads `target`, verifies it, and removes the job."""
    spoor = Spoor(source, target, job_settings)
    (spoor.folder / "application.properties").write_text(properties)
    seconds, megabytes = spoor.verb("run", "--once")
    spoor.verb("verify")
    spoor.verb("remove")
    return seconds, megabytes


def measure_spoor(source: Postgres, engine: type[SqlDatabase], ddl: list[str], properties: str = "") -> Measurement:
    target = engine()
    target.run(*ddl)
    target.settle()
    measurement = run_spoor(source, target, properties=properties)
    target.drop()
    return measurement


def measure_native(source: Postgres, ddl: list[str], last_table: str = "orders") -> Measurement:
    target = Postgres()
    target.run(*ddl)
    target.settle()
    seconds = NativeReplication(source, target).measure_load()
    assert source.checksum(last_table) == target.checksum(last_table), f"the subscriber's {last_table} differs"
    target.drop()
    return seconds, 0


def measure_pipe(source: Postgres) -> Measurement:
    """The servers' share of a load: binary COPY through a pipe, and then the key."""
    target = Postgres()
    target.run(TABLE.replace(" primary key", "").replace("bigint", get_key_type(source)))
    target.settle()
    start_time = time.monotonic()
    pipe(source, target)
    target.run("alter table orders add primary key (id)")
    seconds = time.monotonic() - start_time
    target.drop()
    return seconds, 0


def get_key_type(source: Postgres) -> str:
    return str(source.run("select pg_typeof(id)::text from orders limit 1")[0][0])


def compare_loads(
    title: str, row_count: int, loads: dict[str, Callable[[], Measurement]], round_count: int = ROUND_COUNT
) -> Iterator[ResultRow]:
    """Runs `loads` in turns, and relates each to the first."""
    rounds = [[measure() for measure in loads.values()] for _ in range(round_count)]
    baseline_seconds = statistics.median(measurements[0][0] for measurements in rounds)
    for index, name in enumerate(loads):
        durations = [measurements[index][0] for measurements in rounds]
        megabytes = max(measurements[index][1] for measurements in rounds)
        seconds = statistics.median(durations)
        result = f"{row_count / seconds:,.0f} rows/s, {seconds:.1f} s ({min(durations):.1f} to {max(durations):.1f})"
        ratio = f"; {baseline_seconds / seconds:.2f}x the speed of {next(iter(loads))}" if index else ""
        yield f"{title}, {name}", result + ratio, f"{megabytes:.0f} MB" if megabytes else ""


def compare_with_native(key_type: str, row_count: int) -> Iterator[ResultRow]:
    source = create_orders(row_count, key_type)
    ddl = [TABLE.replace("bigint", key_type)]
    loads: dict[str, Callable[[], Measurement]] = {
        NativeReplication.name: partial(measure_native, source, ddl),
        "spoor into a given table": partial(measure_spoor, source, Postgres, ddl),
        "spoor creates the table": partial(measure_spoor, source, Postgres, []),
        "COPY through a pipe, then the key": partial(measure_pipe, source),
    }
    yield from compare_loads(f"load with {key_type} keys", row_count, loads)
    source.drop()


def load_native(scale: float) -> Iterator[ResultRow]:
    return compare_with_native("bigint", scale_count(3_000_000, scale))


def load_uuid(scale: float) -> Iterator[ResultRow]:
    return compare_with_native("uuid", scale_count(1_500_000, scale))


def load_pgloader(scale: float) -> Iterator[ResultRow]:
    row_count = scale_count(1_500_000, scale)
    source = Mariadb()
    source.run(
        """create table orders(id bigint primary key, customer_id int, status varchar(20), amount decimal(12,2),
           note varchar(100), updated_at datetime(6))""",
        f"""insert into orders select n, n % 10000, 'new', n % 99999 / 100, left(repeat(md5(n), 4), 100), sysdate(6)
            from {source.numbers(1, row_count)}""",
        *(f"create index orders_{index} on orders({columns})" for index, columns in enumerate(SECONDARY_INDEXES)),
    )

    def measure_load(load: Callable[[Postgres], Measurement]) -> Measurement:
        target = Postgres()
        target.settle()
        measurement = load(target)
        counts = target.run("select count(*), (select count(*) from pg_indexes where tablename = 'orders') from orders")
        assert counts == [(row_count, 1 + len(SECONDARY_INDEXES))], f"the row and index counts are {counts}"
        target.drop()
        return measurement

    loads: dict[str, Callable[[], Measurement]] = {
        "pgloader": lambda: measure_load(lambda target: (measure_pgloader(source, target), 0)),
        "spoor": lambda: measure_load(lambda target: run_spoor(source, target, "schema: full")),
    }
    yield from compare_loads("MariaDB to PostgreSQL with three secondary indexes", row_count, loads)
    source.drop()


def load_connections(scale: float) -> Iterator[ResultRow]:
    row_count = scale_count(3_000_000, scale)
    source = create_orders(row_count)
    BandwidthProxy(source.port(), 10e6).redirect_address(source)
    target_proxy = BandwidthProxy(Postgres.port(), 10e6)

    def measure_load(connection_count: int, ddl: list[str]) -> Measurement:
        target = Postgres()
        target.run(*ddl)
        target.settle()
        target_proxy.redirect_address(target)
        spoor = Spoor(source, target)
        (spoor.folder / "application.properties").write_text(f"spoor.load-connections = {connection_count}")
        measurement: Measurement = spoor.verb("run", "--once")
        # `verify` would read both tables through the proxies.
        assert source.checksum("orders") == target.checksum("orders"), "the copy differs"
        spoor.verb("remove")
        target.drop()
        return measurement

    for title, ddl in ("a given table", [TABLE]), ("a new table", []):
        loads: dict[str, Callable[[], Measurement]] = {
            "one connection": partial(measure_load, 1, ddl),
            "four connections": partial(measure_load, 4, ddl),
        }
        yield from compare_loads(f"load into {title} at 10 MB/s per connection", row_count, loads, round_count=1)
    source.drop()


def build_small_table_ddl(table_count: int) -> list[str]:
    """Each table has seven indexes, its primary key included."""
    columns = [f"c{index}" for index in range(6)]
    return [
        f"create table t{table}(id int primary key, {', '.join(f'{column} int' for column in columns)});"
        + "".join(f"create index on t{table}({column});" for column in columns)
        for table in range(table_count)
    ]


def load_small_tables(scale: float) -> Iterator[ResultRow]:
    """Two sizes show whether the time is linear in the table count."""
    rows_per_table = 100
    for table_count in scale_count(500, scale), scale_count(2000, scale):
        ddl = build_small_table_ddl(table_count)
        source, target = LogicalPostgres(), Postgres()
        rows = f"select n, n, n, n, n, n, n from generate_series(1, {rows_per_table}) n"
        source.run(*ddl, *(f"insert into t{table} {rows}" for table in range(table_count)))
        target.run(*ddl)
        source.settle()
        spoor = Spoor(source, target)
        measurements = {command: spoor.verb(*command.split()) for command in ("run --once", "verify", "remove")}
        target.drop()
        result = "; ".join(f"{command} {seconds:.1f} s" for command, (seconds, _) in measurements.items())
        if table_count == scale_count(500, scale):
            result += f"; {NativeReplication.name} {measure_native(source, ddl, f't{table_count - 1}')[0]:.1f} s"
        peak_megabytes = max(megabytes for _, megabytes in measurements.values())
        yield f"{table_count} tables of {rows_per_table} rows and seven indexes", result, f"{peak_megabytes:.0f} MB"
        source.drop()


def load_targets(scale: float) -> Iterator[ResultRow]:
    row_count = scale_count(1_000_000, scale)
    source = create_orders(row_count)
    for engine in Postgres, Mariadb, Sqlite:
        loads: dict[str, Callable[[], Measurement]] = {
            "one connection": partial(measure_spoor, source, engine, [], "spoor.load-connections = 1"),
            "the default connections": partial(measure_spoor, source, engine, []),
        }
        yield from compare_loads(f"load into {engine.__name__}", row_count, loads, round_count=1)
    source.drop()


def load_search(scale: float) -> Iterator[ResultRow]:
    row_count = scale_count(300_000, scale)
    source = create_orders(row_count)
    loads: dict[str, Callable[[], Measurement]] = {"spoor": partial(run_spoor, source, Search("opensearch"))}
    yield from compare_loads("load into OpenSearch", row_count, loads, round_count=1)
    source.drop()
