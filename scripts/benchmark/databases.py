"""Scratch databases on real servers, on loopback, with stock durability."""

import atexit
import functools
import glob
import hashlib
import itertools
import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg2
import pymysql

HOME = Path(tempfile.mkdtemp(prefix="spoor-bench-"))
HOME.chmod(0o777)
atexit.register(shutil.rmtree, HOME, ignore_errors=True)
SERIAL = itertools.count(1)


def wait_for(condition, pause=0.005, patience=900):
    deadline = time.monotonic() + patience
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the benchmark waited in vain")
        time.sleep(pause)


def serve(name, prepare, command, env=None):
    """Starts a server and returns its port, which stands for PORT in the command."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    folder = HOME / name
    folder.mkdir()
    folder.chmod(0o777)
    log = open(folder / "log", "w")
    how = dict(cwd=folder, user="nobody" if os.geteuid() == 0 else None, stdout=log, stderr=log, env=os.environ | (env or {}))
    subprocess.run(prepare, check=True, **how)
    server = subprocess.Popen([part.replace("PORT", str(port)) for part in command], **how)
    atexit.register(server.wait)
    atexit.register(server.send_signal, 3 if name.endswith("postgres") else 9)

    def listening():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    wait_for(listening, 0.1, 60)
    time.sleep(1)
    return port


class Database:
    def __init__(self):
        self.name = f"db{next(SERIAL)}"
        self.create()
        self.connection = self.connect()

    def run(self, *statements):
        cursor = self.connection.cursor()
        for statement in statements:
            cursor.execute(statement)
        return cursor.fetchall() if cursor.description else []

    def has(self, query):
        """Whether the query finds a row. A table that is not there yet has none."""
        try:
            return bool(self.run(query))
        except (psycopg2.ProgrammingError, pymysql.ProgrammingError, sqlite3.OperationalError):
            return False

    def settle(self):
        """Finishes background work, so that it does not fall into a measurement."""

    def upsert(self, keys, columns):
        return f" on conflict ({keys}) do update set " + ", ".join(f"{name} = excluded.{name}" for name in columns)

    def delete_listed(self, table, keys, listed):
        return f"delete from {table} where ({keys}) in (select * from {listed})"


class Postgres(Database):
    settings = []

    @classmethod
    @functools.cache
    def port(cls):
        tools = max(glob.glob("/usr/lib/postgresql/*/bin"))
        return serve(cls.__name__.lower(), [f"{tools}/initdb", "-D", "data", "-U", "postgres", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync"],
                     [f"{tools}/postgres", "-D", "data", "-h", "127.0.0.1", "-p", "PORT", "-k", "", *cls.settings])

    def create(self):
        self.connect("postgres").cursor().execute(f"create database {self.name}")
        self.address = self.url = f"jdbc:postgresql://127.0.0.1:{self.port()}/{self.name}?user=postgres"

    def connect(self, name=None):
        connection = psycopg2.connect(host="127.0.0.1", port=self.port(), user="postgres", dbname=name or self.name, options="-c timezone=UTC")
        connection.autocommit = True
        return connection

    def psql(self, sql):
        return ["psql", "-qX", "-h", "127.0.0.1", "-p", str(self.port()), "-U", "postgres", self.name, "-c", sql]

    def numbers(self, first, last):
        return f"generate_series({first}, {last}) n"

    def cpu_seconds(self):
        """Of the connections that spoor has open to it."""
        pids = self.run("select pid from pg_stat_activity where datname = current_database() and application_name like 'spoor%'")
        return sum(int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) for pid, in pids) / 1e9

    def checksum(self, table):
        return self.run(f"select count(*), sum(hashtextextended(t::text, 0)) from {table} t")

    def settle(self):
        self.run("vacuum analyze", "checkpoint")

    def drop(self):
        self.run("select pg_drop_replication_slot(slot_name) from pg_replication_slots where database = current_database()")
        self.connect("postgres").cursor().execute(f"drop database {self.name} with (force)")


class LogicalPostgres(Postgres):
    """A second server, for the peers that read the write-ahead log."""

    settings = ["-c", "wal_level=logical"]


class Mariadb(Database):
    @staticmethod
    @functools.cache
    def port():
        data = f"--datadir={HOME}/mariadb/data"
        return serve("mariadb", ["mariadb-install-db", "--no-defaults", data, "--auth-root-authentication-method=normal"],
                     ["/usr/sbin/mariadbd", "--no-defaults", data, "--bind-address=127.0.0.1", "--port=PORT", "--socket=socket",
                      "--character-set-server=utf8mb4"])

    def create(self):
        self.connect("mysql").cursor().execute(f"create database {self.name}")
        self.address = f"mysql://root@127.0.0.1:{self.port()}/{self.name}"
        self.url = f"jdbc:mariadb://127.0.0.1:{self.port()}/{self.name}?user=root&useServerPrepStmts=true"

    def numbers(self, first, last):
        return f"(select cast(seq as signed) as n from seq_{first}_to_{last}) numbers"

    def upsert(self, keys, columns):
        return " on duplicate key update " + ", ".join(f"{name} = values({name})" for name in columns)

    def delete_listed(self, table, keys, listed):
        return f"delete {table} from {listed} join {table} using ({keys})"

    def connect(self, name=None):
        return pymysql.connect(host="127.0.0.1", port=self.port(), user="root", database=name or self.name, autocommit=True)

    def drop(self):
        self.run(f"drop database {self.name}")


class Sqlite(Database):
    def create(self):
        self.address = str(HOME / f"{self.name}.db")
        self.url = f"jdbc:sqlite:{self.address}"

    def numbers(self, first, last):
        return f"(with recursive numbers(n) as (select {first} union all select n + 1 from numbers where n < {last}) select n from numbers)"

    def connect(self):
        connection = sqlite3.connect(self.address, isolation_level=None, timeout=60)
        connection.execute("pragma journal_mode = wal")
        connection.create_function("md5", 1, lambda text: hashlib.md5(text.encode()).hexdigest())
        connection.create_function("repeat", 2, lambda text, times: text * times)
        return connection

    def drop(self):
        self.connection.close()
        for file in HOME.glob(f"{self.name}.db*"):
            file.unlink()


class Dolt(Mariadb):
    @staticmethod
    @functools.cache
    def port():
        home = {"HOME": str(HOME / "dolt"), "DOLT_ROOT_PATH": str(HOME / "dolt"), "DOLT_DISABLE_EVENT_FLUSH": "1"}
        return serve("dolt", ["dolt", "config", "--global", "--add", "metrics.disabled", "true"],
                     ["dolt", "sql-server", "--host", "127.0.0.1", "--port", "PORT"], home)

    def read_out(self, query):
        """Seconds to read a query's rows with MariaDB's own client."""
        start = time.monotonic()
        subprocess.run(["mariadb", "--no-defaults", "--quick", "-B", "-h", "127.0.0.1", "-P", str(self.port()), "-u", "root", self.name, "-e", query],
                       stdout=subprocess.DEVNULL, check=True)
        return time.monotonic() - start
