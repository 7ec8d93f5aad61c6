"""Load and backlog into a search server: spoor, ready-made bulk requests and PGSync."""

import http.client
import json
import random
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from contenders import Spoor
from databases import LogicalPostgres
from search_servers import PgSync, Run, Search

WARM_UP = 2

SCHEMA = """
create table artist(id int primary key, name text);
create table genre(id int primary key, name text);
create table tag(id int primary key, name text);
create table album(id int primary key, artist_id int, title text);
create table track(id int primary key, album_id int, genre_id int, number int, title text);
create table album_tag(album_id int, tag_id int, primary key(album_id, tag_id));
insert into artist select n, 'artist ' || n from generate_series(1, {albums} / 10) n;
insert into genre select n, 'genre ' || n from generate_series(1, 25) n;
insert into tag select n, 'tag ' || n from generate_series(1, 200) n;
insert into album select n, n * 7919::bigint % ({albums} / 10) + 1, 'album ' || n from generate_series(1, {albums}) n;
insert into track select n, (n - 1) / 10 + 1, n % 25 + 1, (n - 1) % 10 + 1, 'track ' || n from generate_series(1, {albums} * 10) n;
insert into album_tag select n, (n + k * 31) % 100 + 1 from generate_series(1, {albums}) n, generate_series(1, 3) k;
alter table album add foreign key(artist_id) references artist;
alter table track add foreign key(album_id) references album, add foreign key(genre_id) references genre;
alter table album_tag add foreign key(album_id) references album, add foreign key(tag_id) references tag;
create index on album(artist_id); create index on track(album_id); create index on track(genre_id); create index on album_tag(tag_id)"""


class Nested:
    name, index = "nested", "albums"
    job = """documents:
  albums:
    table: album
    columns: [id, title]
    nest:
      artist: { one: artist, columns: [name] }
      tracks: { many: track, columns: [number, title], orderBy: [number], nest: { genre: { one: genre, value: name } } }
      tags: { many: tag, through: album_tag, value: name, orderBy: [name] }"""
    documents = """select id, json_build_object('id', id, 'title', title,
      'artist', (select json_build_object('name', name) from artist where id = artist_id),
      'tracks', array(select json_build_object('number', number, 'title', t.title, 'genre', g.name)
                      from track t join genre g on g.id = genre_id where album_id = a.id order by number),
      'tags', array(select name from album_tag join tag on id = tag_id where album_id = a.id order by name))::text from album a"""
    reads = ["album where id {}", "track where album_id {}", "album_tag where album_id {}", "artist", "genre", "tag"]

    @staticmethod
    def backlog(albums, dice, number):
        for n in range(albums * 3 // 10):
            # Each transaction has one kind of change.
            kind = kind if n % 100 else dice.random()
            album, track = dice.randint(1, albums), dice.randint(1, albums * 10)
            new = albums * (10 + number) + n + 1
            yield (f"update track set title = 'edit {new}' where id = {track}" if kind < 0.5 else
                   f"insert into track values ({new}, {album}, 1, {new}, 'new {new}')" if kind < 0.65 else
                   f"delete from track where id = {track}" if kind < 0.75 else
                   f"update album set title = 'edit {new}' where id = {album}" if kind < 0.9 else
                   f"insert into album_tag values ({album}, {dice.randint(101, 200)}) on conflict do nothing" if kind < 0.95 else
                   f"update artist set name = 'edit {new}' where id = {dice.randint(1, albums // 10)}")


class Flat:
    name, index = "flat", "track"
    job = "tables: { track: {} }"
    documents = "select id, row_to_json(track)::text from track"
    reads = ["track where id {}"]

    @staticmethod
    def backlog(albums, dice, number):
        for n in range(albums * 3):
            track, kind = dice.randint(1, albums * 10), dice.randrange(30)
            new = albums * (10 + 3 * number) + n + 1
            yield (f"insert into track values ({new}, 1, 1, 1, 'new {new}')" if kind < 20 else
                   f"update track set title = 'edit {new}' where id = {track}" if kind < 27 else
                   f"delete from track where id = {track}")


def ready_made(server, source, workload, before, after):
    """2,500 documents a request on 2 connections, while psql reads the same rows out."""
    changed = sorted(key for key in before.keys() | after.keys() if before.get(key) != after.get(key))
    version = f'"version":{time.time_ns() // 10**6},"version_type":"external_gte"'
    lines = [f'{{"index":{{"_id":"{key}",{version}}}}}\n{json.dumps(json.loads(after[key]), separators=(",", ":"))}\n' if key in after
             else f'{{"delete":{{"_id":"{key}",{version}}}}}\n' for key in changed]
    requests = ["".join(lines[at:at + 2500]).encode() for at in range(0, len(lines), 2500)]
    condition = f"= any ('{{{','.join(map(str, changed))}}}')" if before else "> 0"
    script = "".join(f"copy (select * from {each.format(condition)}) to stdout;\n" for each in workload.reads).encode()

    def send(some):
        connection = http.client.HTTPConnection("127.0.0.1", server.port)
        for body in some:
            assert not server.call("POST", "/ready/_bulk?filter_path=errors", body, connection)["errors"]

    def send_all():
        start = time.monotonic()
        with ThreadPoolExecutor() as threads:
            work = [threads.submit(send, requests[0::2]), threads.submit(send, requests[1::2]),
                    threads.submit(subprocess.run, source.psql("")[:-2], input=script, stdout=subprocess.DEVNULL, check=True)]
            for each in work:
                each.result()
        server.call("POST", "/ready/_refresh")
        return time.monotonic() - start, None

    return server.timed(send_all)


def differences(found, expected):
    equal = [document == json.loads(expected[document["id"]]) for document in found]
    return max(len(equal), len(expected)) - sum(equal)


def median(runs):
    return Run(max(run.megabytes or 0 for run in runs), *map(statistics.median, list(zip(*runs))[1:]))


def report(title, count, unit, runs, start_ups):
    for name, each in runs.items():
        run = net = median(each)
        text = f"{count / run.seconds:,.0f} {unit}/s"
        if name == "spoor":
            start = median(start_ups)
            net = Run(None, *(whole - part for whole, part in zip(run[1:], start[1:])))
            text += f"; without {start.seconds:.2f} s of start-up {median(runs['ready-made']).seconds / net.seconds:.0%} of ready-made"
        text += "; {1:.1f} s, core-seconds: server {2:.1f}, client {3:.1f}, rest {4:.1f}, idle {5:.1f}".format(*net)
        yield f"{title}, {name}", text, f"{run.megabytes:.0f} MB" if run.megabytes else ""


def tiny_load(workload, server):
    """The start-up of a load: ten albums."""
    source = shop(10)
    spoor = Spoor(source, SimpleNamespace(address=server.address + "tiny_"), workload.job)
    run = server.timed(spoor.verb, "run", "--once")
    spoor.verb("remove")
    server.call("DELETE", "/" + min(server.call("GET", f"/tiny_{workload.index}/_mapping")))
    source.drop()
    return run


def shop(albums):
    source = LogicalPostgres()
    source.run(SCHEMA.format(albums=albums))
    source.settle()
    return source


def commit(source, changes):
    """In transactions of 100. Returns the position of the last in the write-ahead log."""
    source.run("set synchronous_commit = off")
    [(position,)] = source.run(*(";".join([*changes[at:at + 100], "select pg_current_wal_insert_lsn()"]) for at in range(0, len(changes), 100)))
    source.settle()
    return position


def measure(workload, server, albums, with_peer):
    """The first rounds of each kind warm the server up: it replaces documents with other code than it adds them with."""
    source = shop(albums)
    spoor = Spoor(source, server, workload.job)
    expected = dict(source.run(workload.documents))

    ours, ready = [], []
    for number in range(WARM_UP + 3):
        if number:
            spoor.verb("remove")
            server.call("DELETE", f"/ready,{index}")
        ours.append(server.timed(spoor.verb, "run", "--once"))
        (index, mappings), = server.call("GET", f"/{workload.index}/_mapping").items()
        server.call("PUT", "/ready", {"settings": {"refresh_interval": -1}, "mappings": mappings["mappings"] | {"_meta": {}}})
        ready.append(ready_made(server, source, workload, {}, expected))
    server.call("PUT", "/ready/_settings", {"refresh_interval": None})
    loads = {"spoor": ours[WARM_UP:], "ready-made": ready[WARM_UP:]}
    assert not differences(server.documents(workload.index), expected), "the index differs"
    start_ups = [tiny_load(workload, server) for _ in range(3)]
    # It has a source of its own: between its changes in the log, spoor's events would break up its batches.
    peer = PgSync(shop(albums), server) if with_peer else None
    if peer:
        loads["PGSync"] = [server.timed(peer.load)]
        assert not differences(peer.documents(), expected), "PGSync's index differs"
    yield from report(f"{server.name}, {workload.name} load", len(expected), "documents", loads, start_ups)

    ours, ready, start_ups, theirs = [], [], [], []
    for number in range(WARM_UP + 5):
        changes = list(workload.backlog(albums, random.Random(number), number))
        for some, runs in ([f"update track set title = 'round {number}' where id = 1"], start_ups), (changes, ours):
            commit(source, some)
            runs.append(server.timed(spoor.verb, "run", "--once"))
            if peer and number <= WARM_UP:
                position = commit(peer.source, some)
        before, expected = expected, dict(source.run(workload.documents))
        ready.append(ready_made(server, source, workload, before, expected))
        if peer and number <= WARM_UP:
            theirs.append(server.timed(peer.catch_up, position))
            assert not differences(peer.documents(), expected), "PGSync's index differs"
    assert not differences(server.documents(workload.index), expected), "the index differs"
    backlogs = {"spoor": ours[WARM_UP:], "ready-made": ready[WARM_UP:]} | ({"PGSync": theirs[WARM_UP:]} if peer else {})
    yield from report(f"{server.name}, {workload.name} backlog", len(changes), "changes", backlogs, start_ups[WARM_UP:])
    spoor.verb("remove")
    server.call("DELETE", f"/ready,{index}")


def search(scale):
    server = Search("opensearch")
    yield from measure(Nested, server, int(100_000 * scale), True)
    yield from measure(Flat, server, int(40_000 * scale), False)


def elasticsearch(scale):
    yield from measure(Nested, Search("elasticsearch"), int(100_000 * scale), False)
