"""A search server, and PGSync."""

import http.client
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections import namedtuple
from pathlib import Path

from contenders import cpu_seconds, kilobytes
from databases import HOME, serve, wait_for

VERSIONS = {"opensearch": "2.19.6", "elasticsearch": "8.19.21"}

# The last four are core-seconds. The rest is mostly the source's.
Run = namedtuple("Run", "megabytes seconds server client rest idle")


class Search:
    def __init__(self, name):
        self.name = name
        home = f"{name}-{VERSIONS[name]}"
        subprocess.run(["mvn", "-B", "-q", "dependency:copy", f"-DoutputDirectory={HOME}",
                        f"-Dartifact=org.{name}.distribution.integ-test-zip:{name}:{VERSIONS[name]}:zip"], cwd=HOME, check=True, capture_output=True)
        jdk = str(Path(shutil.which("java")).resolve().parents[1])
        settings = ["network.host=127.0.0.1", "http.port=PORT", "transport.port=0", "discovery.type=single-node",
                    "cluster.routing.allocation.disk.threshold_enabled=false"] + ["xpack.security.enabled=false"] * (name == "elasticsearch")
        self.port = serve(name, ["unzip", "-q", HOME / f"{home}.zip"], ["bash", f"{home}/bin/{name}", *(f"-E{each}" for each in settings)],
                          {f"{prefix}_JAVA_{key}": value for prefix in ("ES", "OPENSEARCH") for key, value in (("HOME", jdk), ("OPTS", "-Xms2g -Xmx2g"))})
        self.address = f"http://127.0.0.1:{self.port}/"
        self.call("GET", "/_cluster/health?wait_for_status=yellow")
        (node,) = self.call("GET", "/_nodes/process")["nodes"].values()
        self.pid = node["process"]["id"]

    def call(self, method, path, body=None, connection=None):
        connection = connection or http.client.HTTPConnection("127.0.0.1", self.port)
        connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        answer = json.load(response)
        assert response.status < 300, answer
        return answer

    def documents(self, index):
        page = self.call("POST", f"/{index}/_search?scroll=5m", {"size": 10000, "sort": ["_doc"]})
        while page["hits"]["hits"]:
            yield from (hit["_source"] for hit in page["hits"]["hits"])
            page = self.call("POST", "/_search/scroll", {"scroll": "5m", "scroll_id": page["_scroll_id"]})
        self.call("DELETE", "/_search/scroll", {"scroll_id": page["_scroll_id"]})

    def timed(self, work, *arguments):
        """The work returns its seconds and its MB."""
        def clocks():
            idle = sum(map(int, Path("/proc/stat").read_text().split()[4:6])) / os.sysconf("SC_CLK_TCK")
            return cpu_seconds(self.pid), os.times().children_user + os.times().children_system, idle

        self.settle()
        before = clocks()
        seconds, megabytes = work(*arguments)
        server, client, idle = (now - then for now, then in zip(clocks(), before))
        return Run(megabytes, seconds, server, client, seconds * os.cpu_count() - server - client - idle, idle)

    def settle(self):
        """Waits for merges, so that none falls into the next measurement."""
        self.call("POST", "/_flush")
        wait_for(lambda: self.call("GET", "/_stats/merge")["_all"]["total"].get("merges", {}).get("current", 0) == 0, 0.2)


def child(table, label, columns, many=False, scalar=False, children=()):
    return {"table": table, "label": label, "columns": columns, "children": list(children),
            "relationship": {"variant": "scalar" if scalar else "object", "type": "one_to_many" if many else "one_to_one"}}


class PgSync:
    """With the fastest settings known. The link table is a child, since through_tables is far slower."""

    nodes = {"table": "album", "columns": ["id", "title"], "children": [
        child("artist", "artist", ["name"]),
        child("track", "tracks", ["number", "title"], many=True, children=[child("genre", "genre", ["name"], scalar=True)]),
        child("album_tag", "tags", ["tag_id"], many=True, children=[child("tag", "name", ["name"], scalar=True)])]}

    def __init__(self, source, server):
        self.source, self.server = source, server
        self.tools = HOME / "pgsync/bin"
        subprocess.run(["micromamba", "create", "-q", "-y", "-p", self.tools.parent, "-c", "conda-forge", "python=3.14", "pip", "redis-server"], check=True, capture_output=True)
        subprocess.run([self.tools / "pip", "install", "-q", "pgsync==7.3.0"], check=True, capture_output=True)
        redis = serve("redis", ["true"], [str(self.tools / "redis-server"), "--bind", "127.0.0.1", "--port", "PORT", "--save", ""])
        self.folder = Path(tempfile.mkdtemp(dir=HOME))
        (self.folder / "schema.json").write_text(json.dumps([{"database": source.name, "index": "pgsync", "nodes": self.nodes}]))
        self.env = os.environ | {
            "PG_USER": "postgres", "PG_PASSWORD": "unused", "PG_HOST": "127.0.0.1", "PG_PORT": str(source.port()), "PGOPTIONS": "-c random_page_cost=1.1 -c jit=off",
            "OPENSEARCH": "true", "ELASTICSEARCH": "false", "ELASTICSEARCH_HOST": "127.0.0.1", "ELASTICSEARCH_PORT": str(server.port),
            "ELASTICSEARCH_HTTP_COMPRESS": "false", "ELASTICSEARCH_TIMEOUT": "60", "REDIS_HOST": "127.0.0.1", "REDIS_PORT": str(redis)}
        self.finish(self.launch("bootstrap"))

    def launch(self, program, *words, **env):
        log = open(self.folder / "log", "a")
        return subprocess.Popen([self.tools / program, "-c", "schema.json", *words], cwd=self.folder, env=self.env | env, stdout=log, stderr=log)

    def finish(self, process):
        assert process.wait() == 0, (self.folder / "log").read_text()[-3000:]

    def load(self):
        start = time.monotonic()
        self.finish(self.launch("parallel_sync", "-m", "multiprocess", "-n", "2", BLOCK_SIZE="50001", ELASTICSEARCH_CHUNK_SIZE="250"))
        self.server.call("POST", "/pgsync/_refresh")
        return time.monotonic() - start, None

    def catch_up(self, position):
        """Seconds until it has acknowledged this position in the log."""
        acknowledged = f"select 1 from pg_replication_slots where confirmed_flush_lsn >= '{position}'"
        start = time.monotonic()
        process = self.launch("pgsync", "--wal", ELASTICSEARCH_STREAMING_BULK="true")
        try:
            wait_for(lambda: process.poll() is not None or self.source.has(acknowledged), 0.2)
            assert process.poll() is None, (self.folder / "log").read_text()[-3000:]
            self.server.call("POST", "/pgsync/_refresh")
            return time.monotonic() - start, kilobytes(process.pid, "VmHWM") / 1024
        finally:
            process.kill()
            process.wait()

    def documents(self):
        """In the shape of spoor's."""
        for album in self.server.documents("pgsync"):
            yield {"id": album["id"], "title": album["title"], "artist": album["artist"],
                   "tracks": sorted(album["tracks"] or [], key=lambda track: track["number"]),
                   "tags": sorted(link["name"] for link in album["tags"] or [])}
