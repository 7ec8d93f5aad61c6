"""Runs the chosen workloads, and prints one Markdown table."""

import argparse

import binlog
import commits
import endpoints
import history
import footprint
import kafka_source
import keyless
import loads
import peers
import rivals
import search
import steady
import wal
import wide
import writes

WORKLOADS = {workload.__name__.replace("_", "-"): workload for workload in [
    peers.backlog, peers.load, peers.latency, peers.write_cost, peers.settings, peers.verify, peers.long_transaction,
    wide.pairs, wide.ledger, wide.shapes, wide.far, rivals.rivals, writes.writes,
    loads.load_native, loads.load_uuid, loads.load_pgloader, loads.load_connections, loads.load_small_tables, loads.load_targets,
    loads.load_search, keyless.keyless_latency,
    footprint.start_up, footprint.idle, footprint.memory, commits.dolt, search.search, search.elasticsearch,
]} | endpoints.WORKLOADS | history.WORKLOADS | kafka_source.WORKLOADS | steady.WORKLOADS | wal.WORKLOADS | binlog.WORKLOADS

parser = argparse.ArgumentParser(prog="scripts/bench")
parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=f"any of {', '.join(WORKLOADS)}; by default all")
given = parser.parse_args()
if unknown := set(given.workloads) - set(WORKLOADS):
    parser.error(f"there is no workload {min(unknown)}")

print("| workload | result | peak resident |\n| --- | --- | --- |")
for name in given.workloads or WORKLOADS:
    for row in WORKLOADS[name](given.scale):
        print("|", " | ".join(row), "|", flush=True)
