#!/usr/bin/python3
"""Builds an OCI image of the package, and runs it with runc as the Deployment would.

It needs no container engine and no base image: the image holds a jlink runtime and the programs
that the launcher calls. Run it as root after `mvn package`, with runc, umoci and python3-yaml
installed. The container shares the host's network, so the Deployment's port must be free.
"""

import json
import re
import shutil
import sqlite3
import subprocess
import tarfile
import tempfile
import time
import urllib.request
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import yaml

PROJECT = Path(__file__).resolve().parents[1]
BASE = PROJECT / "k8s/base"
POD = yaml.safe_load((BASE / "deployment.yaml").read_text())["spec"]["template"]["spec"]
CONTAINER = POD["containers"][0]
USER_ID = POD["securityContext"]["runAsUser"]
LAUNCHER_PROGRAMS = ("sh", "dirname", "readlink", "sed", "touch", "mv", "uname")
JAVA_MODULES = "java.se,jdk.httpserver,jdk.unsupported,jdk.crypto.ec,jdk.charsets,jdk.net"


def run_command(*command: object) -> str:
    arguments = [str(part) for part in command]
    return subprocess.run(arguments, check=True, text=True, stdout=subprocess.PIPE).stdout


def copy_into_root(root: Path, path: str, destination: str) -> None:
    target = root / destination.lstrip("/")
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(path, target)


def fill_root(root: Path) -> None:
    """Adds what the Dockerfile's base image would supply, then the package."""
    runtime = root / "opt/java"
    run_command("jlink", "--add-modules", JAVA_MODULES, "--output", runtime)
    run_command(runtime / "bin/java", "-Xshare:dump")
    binaries = [str(runtime / "lib/server/libjvm.so"), str(runtime / "bin/java")]
    for name in LAUNCHER_PROGRAMS:
        binaries.append(str(shutil.which(name)))
        copy_into_root(root, binaries[-1], f"/bin/{name}")
    for library in set(re.findall(r"(/\S+) \(0x", run_command("ldd", *binaries))):
        if not library.startswith(str(runtime)):
            copy_into_root(root, library, library)
        if library.endswith("/libc.so.6"):
            # Native libraries inside jars link against these parts of glibc.
            for name in ("libdl.so.2", "libpthread.so.0", "librt.so.1"):
                path = str(Path(library).with_name(name))
                copy_into_root(root, path, path)
    shutil.copytree("/usr/lib/locale/C.utf8", root / "usr/lib/locale/C.utf8")
    with tarfile.open(next((PROJECT / "target").glob("spoor-*.tar.gz"))) as package:
        package.extractall(root / "opt")
    next((root / "opt").glob("spoor-*")).rename(root / "opt/spoor")
    (root / "etc/spoor").mkdir(parents=True)
    root.chmod(0o755)


def build_bundle(directory: Path) -> Path:
    """Builds the image with the Dockerfile's settings, and unpacks it as a runc bundle."""
    layout, staging, bundle = directory / "image", directory / "staging", directory / "bundle"
    image = f"{layout}:spoor"
    run_command("umoci", "init", "--layout", layout)
    run_command("umoci", "new", "--image", image)
    run_command("umoci", "unpack", "--image", image, staging)
    fill_root(staging / "rootfs")
    run_command("umoci", "repack", "--image", image, staging)
    run_command(
        *("umoci", "config", "--image", image, f"--config.user={USER_ID}:{USER_ID}"),
        "--config.entrypoint=spoor",
        "--config.env=PATH=/opt/spoor/bin:/opt/java/bin:/bin",
    )
    run_command("umoci", "unpack", "--image", image, bundle)
    size = sum(file.stat().st_size for file in layout.rglob("*"))
    print(f"built an image of {size // 2**20} MB")
    return bundle


def write_volume(directory: Path, files: dict[str, str]) -> None:
    """Replaces a volume's files as the kubelet does: by swapping the link ..data."""
    directory.mkdir(exist_ok=True)
    version = Path(tempfile.mkdtemp(prefix="..", dir=directory))
    version.chmod(0o755)
    for name, text in files.items():
        (version / name).write_text(text)
    (directory / "..data_tmp").symlink_to(version.name)
    (directory / "..data_tmp").rename(directory / "..data")
    for name in files:
        with suppress(FileExistsError):
            (directory / name).symlink_to(f"..data/{name}")


def configure_container(bundle: Path, volumes: Path) -> None:
    """Applies the Deployment's arguments, environment, mounts and read-only root."""
    config = json.loads((bundle / "config.json").read_text())
    process = config["process"]
    process.update(terminal=False, cwd=CONTAINER["workingDir"], capabilities={})
    process["args"] += CONTAINER["args"]
    process["env"] += [f"{entry['name']}={entry['value']}" for entry in CONTAINER["env"]]
    config["root"]["readonly"] = CONTAINER["securityContext"]["readOnlyRootFilesystem"]
    namespaces = config["linux"]["namespaces"]
    config["linux"]["namespaces"] = [entry for entry in namespaces if entry["type"] != "network"]
    # The SQLite files are mounted as in the sidecar overlay.
    for mount in [*CONTAINER["volumeMounts"], {"name": "data", "mountPath": "/data"}]:
        volume = volumes / mount["name"]
        volume.mkdir(exist_ok=True)
        shutil.chown(volume, USER_ID, USER_ID)
        config["mounts"].append(
            {
                "type": "bind",
                "source": str(volume / mount.get("subPath", "")),
                "destination": mount["mountPath"],
                "options": ["rbind", "ro" if mount.get("readOnly") else "rw"],
            }
        )
    (volumes / "routes/jobs").mkdir()
    (bundle / "config.json").write_text(json.dumps(config))


def execute_sql(database: Path, sql: str) -> list[Any]:
    with closing(sqlite3.connect(f"file:{database}?mode=rw", uri=True)) as connection, connection:
        return connection.execute(sql).fetchall()


def wait_until(description: str, condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 90
    while time.monotonic() < deadline:
        with suppress(OSError, sqlite3.Error):
            if condition():
                print(description)
                return
        time.sleep(0.2)
    raise TimeoutError(f"expected within 90 s: {description}")


def pass_probes() -> bool:
    origin = f"http://127.0.0.1:{CONTAINER['ports'][0]['containerPort']}"
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return all(
        opener.open(origin + CONTAINER[probe]["httpGet"]["path"], timeout=5).status == 200
        for probe in ("startupProbe", "livenessProbe", "readinessProbe")
    )


def check_container(bundle: Path, volumes: Path) -> None:
    data, jobs = volumes / "data", {"shop.yaml": (BASE / "jobs/shop.yaml").read_text()}
    properties = {"application.properties": (BASE / "application.properties").read_text()}
    write_volume(volumes / "properties", properties)
    write_volume(volumes / "jobs", jobs)
    write_volume(volumes / "secrets", {"shop-source": "/data/a.db", "shop-target": "/data/b.db"})
    configure_container(bundle, volumes)
    (data / "a.db").touch()
    shutil.chown(data / "a.db", USER_ID, USER_ID)
    execute_sql(data / "a.db", "create table item(id integer primary key)")
    execute_sql(data / "a.db", "insert into item values (1)")

    def has_rows(name: str, ids: list[int]) -> bool:
        return [row[0] for row in execute_sql(data / name, "select id from item")] == ids

    runc = ["runc", "--root", str(bundle.parent / "runc")]
    container = subprocess.Popen([*runc, "run", "--bundle", str(bundle), "spoor"])
    try:
        wait_until("the probes pass", pass_probes)
        wait_until("the table is loaded", lambda: has_rows("b.db", [1]))
        jobs["added.yaml"] = "source: /data/a.db\ntarget: /data/c.db\n"
        jobs["stuck.yaml"] = "source: /data/missing.db\ntarget: /data/d.db\n"
        write_volume(volumes / "jobs", jobs)
        wait_until("a job from a ConfigMap update runs", lambda: has_rows("c.db", [1]))
        execute_sql(data / "a.db", "insert into item values (2)")
        wait_until("a change arrives", lambda: has_rows("b.db", [1, 2]))
        wait_until("the probes pass beside a stuck job", pass_probes)
        run_command(*runc, "kill", "spoor", "TERM")
        exit_status = container.wait(POD["terminationGracePeriodSeconds"])
        if exit_status != 0:
            raise SystemExit(f"spoor exited with {exit_status} on SIGTERM")
        print("spoor exits 0 on SIGTERM")
    finally:
        subprocess.run([*runc, "delete", "--force", "spoor"], check=False)


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        volumes = Path(directory, "volumes")
        volumes.mkdir()
        check_container(build_bundle(Path(directory)), volumes)


if __name__ == "__main__":
    main()
