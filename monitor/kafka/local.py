"""Apache Kafka on this machine, for trying things out and for tests. Needs Java 17 and Maven.

`python -m monitor.kafka.local [PORT]` runs one broker, with no data kept, until it is interrupted.
"""

import hashlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from base64 import urlsafe_b64encode
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from model.errors import UserError

POM = Path(__file__).with_name("pom.xml")
# A small, short-lived broker gains nothing from the optimising compiler or a parallel collector.
JAVA = ("java", "-Xmx768m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
START_SECONDS = 180
PROPERTIES = {
    "process.roles": "broker,controller",
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "log.dirs": "data",
    "auto.create.topics.enable": "false",
    "offsets.topic.num.partitions": "1",
    "transaction.state.log.num.partitions": "1",
    "group.initial.rebalance.delay.ms": "0",
    "group.min.session.timeout.ms": "1000",
    "broker.heartbeat.interval.ms": "500",
    "broker.session.timeout.ms": "4000",
    "log.cleaner.backoff.ms": "500",
    "log.cleaner.dedupe.buffer.size": "16000000",
    "log.index.size.max.bytes": "1000000",
}


def missing_tools() -> list[str]:
    needed = ["java"] if _jar_folder().is_dir() else ["java", "mvn"]
    return [tool for tool in needed if not shutil.which(tool)]


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in held]


class LocalKafka:
    """A cluster with its files in `folder`. Nodes count from 0, and a stopped one keeps its data.

    `listeners` adds to each node's plain one, as in ["SASL_SSL"]. `scram` holds the arguments of
    the storage tool's --add-scram.
    """

    def __init__(
        self,
        folder: Path,
        nodes: int = 1,
        *,
        port: int | None = None,
        properties: Mapping[str, str] | None = None,
        listeners: Sequence[str] = (),
        scram: Sequence[str] = (),
    ) -> None:
        self._folders = [folder / f"node-{node}" for node in range(nodes)]
        self._properties = properties or {}
        self._scram = scram
        self._cluster_id = urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        self._running: dict[int, subprocess.Popen[bytes]] = {}
        names = ["PLAINTEXT", "CONTROLLER", *listeners]
        spare = free_ports(nodes * len(names))
        self._ports = [{name: spare.pop() for name in names} for _ in range(nodes)]
        if port:
            self._ports[0]["PLAINTEXT"] = port

    def __enter__(self) -> Self:
        with ExitStack() as on_failure:
            on_failure.callback(self.kill)
            self.start()
            on_failure.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    @property
    def address(self) -> str:
        return self.listener("PLAINTEXT")

    def listener(self, name: str) -> str:
        return ",".join(f"127.0.0.1:{ports[name]}" for ports in self._ports)

    def pid(self, node: int = 0) -> int:
        return self._running[node].pid

    def start(self, node: int | None = None) -> None:
        """Start one node or all, and wait until they serve."""
        if missing := missing_tools():
            raise UserError(f"A local Kafka needs Java 17 and Maven. Not found: {missing[0]}.")
        nodes = [each for each in self._chosen(node) if each not in self._running]
        formatting = [self._format(n) for n in nodes if not (self._folders[n] / "data").exists()]
        for process in formatting:
            process.wait()
        for each in nodes:
            self._running[each] = self._java(each, "kafka.Kafka", "server.properties")
        for each in nodes:
            self._wait_until_serving(each)

    def stop(self, node: int | None = None) -> None:
        """Shut down in good order."""
        self._end(node, signal.SIGTERM)

    def kill(self, node: int | None = None) -> None:
        self._end(node, signal.SIGKILL)

    def _chosen(self, node: int | None) -> list[int]:
        return list(range(len(self._folders))) if node is None else [node]

    def _end(self, node: int | None, how: signal.Signals) -> None:
        ending = [self._running.pop(each) for each in self._chosen(node) if each in self._running]
        for process in ending:
            process.send_signal(how)
        for process in ending:
            process.wait()

    def _format(self, node: int) -> subprocess.Popen[bytes]:
        self._folders[node].mkdir(parents=True, exist_ok=True)
        lines = (f"{key}={value}\n" for key, value in self._server_properties(node).items())
        (self._folders[node] / "server.properties").write_text("".join(lines))
        options = [f"--cluster-id={self._cluster_id}", "--config=server.properties"]
        options += [f"--add-scram={user}" for user in self._scram]
        return self._java(node, "kafka.tools.StorageTool", "format", *options)

    def _server_properties(self, node: int) -> dict[str, object]:
        copies = min(3, len(self._ports))
        voters = (f"{n}@127.0.0.1:{ports['CONTROLLER']}" for n, ports in enumerate(self._ports))
        listeners = (f"{name}://127.0.0.1:{port}" for name, port in self._ports[node].items())
        protocols = (f"{n}:{n.replace('CONTROLLER', 'PLAINTEXT')}" for n in self._ports[node])
        return {
            **PROPERTIES,
            "node.id": node,
            "controller.quorum.voters": ",".join(voters),
            "listeners": ",".join(listeners),
            "listener.security.protocol.map": ",".join(protocols),
            "offsets.topic.replication.factor": copies,
            "transaction.state.log.replication.factor": copies,
            "transaction.state.log.min.isr": max(1, copies - 1),
            **self._properties,
        }

    def _java(self, node: int, *arguments: str) -> subprocess.Popen[bytes]:
        folder = self._folders[node]
        command = [*JAVA, "-cp", f"{_jars()}/*", *arguments]
        with (folder / "broker.log").open("wb") as log:
            return subprocess.Popen(
                command, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def _wait_until_serving(self, node: int) -> None:
        log = self._folders[node] / "broker.log"
        deadline = time.monotonic() + START_SECONDS
        while "Kafka Server started" not in (text := log.read_text(errors="replace")):
            if self._running[node].poll() is not None or time.monotonic() > deadline:
                causes = [line for line in text.splitlines() if "Exception" in line]
                raise UserError(f"Kafka did not start: {causes[0] if causes else text[-500:]}")
            time.sleep(0.1)


def _jar_folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "aston-monitor" / f"kafka-{hashlib.sha256(POM.read_bytes()).hexdigest()[:8]}"


def _jars() -> Path:
    """Fetched once. The folder appears whole or not at all, so tests may race for it."""
    folder = _jar_folder()
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            shutil.copy(POM, scratch)
            fetch = ["mvn", "-q", "-B", "dependency:copy-dependencies", "-DoutputDirectory=jars"]
            done = subprocess.run(fetch, cwd=scratch, capture_output=True, text=True)
            if done.returncode and not folder.is_dir():
                raise UserError(f"Maven could not fetch Kafka:\n{done.stdout[-1000:]}")
            with suppress(OSError):  # Another process was first.
                Path(scratch, "jars").rename(folder)
    return folder


def main(port: str = "9092") -> None:
    try:
        socket.create_server(("127.0.0.1", int(port))).close()
    except (OSError, OverflowError, ValueError) as error:
        raise UserError(f"Kafka cannot listen on port {port}: {error}") from None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory(prefix="aston-kafka-") as folder,
        LocalKafka(Path(folder), port=int(port)) as kafka,
    ):
        print(f"Kafka is on {kafka.address}. Ctrl-C stops it and drops all data.", flush=True)
        os.waitid(os.P_PID, kafka.pid(), os.WEXITED | os.WNOWAIT)
        raise UserError("Kafka has stopped by itself, or was killed.")


if __name__ == "__main__":
    try:
        main(*sys.argv[1:2])
    except UserError as error:
        sys.exit(f"Error: {error}")
