"""The documented consumer, on a real PostgreSQL."""

import os
import random
import shutil
import subprocess
import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import psycopg
import pytest

from monitor.config import Settings
from monitor.kafka.clients import producer
from monitor.messages import OpenCaseRow, encode
from tests.brokers import create_topic
from tests.processes import Process, wait_until

NOON = datetime(2025, 2, 3, 12, tzinfo=UTC)
# As long as a case id may be, and with nothing to compress.
LONG_ID = "".join(random.Random(0).choices([chr(0x20000 + n) for n in range(9999)], k=1000))


@pytest.fixture
def postgres():
    """The folder of a fresh server's socket."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    if not found:
        pytest.skip("PostgreSQL's server is not installed")
    programs = Path(found).resolve().parent
    user = "nobody" if os.getuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        options = {"cwd": folder, "user": user, "stdout": subprocess.DEVNULL}
        init = ["-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run([programs / "initdb", *init], check=True, **options)
        serve = ["-D", "data", "-F", "-h", "", "-k", folder]
        with subprocess.Popen([programs / "postgres", *serve], **options) as server:
            try:
                yield folder
            finally:
                server.terminate()


def connect(folder):
    with suppress(psycopg.OperationalError):
        return psycopg.connect(host=folder, user="postgres", autocommit=True)


def row(case_id, activity):
    fields = {"case_id": case_id, "last_activity": activity, "expected_finish": NOON}
    return encode(dict.fromkeys(OpenCaseRow.__annotations__) | fields)


def test_the_table_follows_the_topic(postgres, broker, namespace):
    settings = Settings(kafka={"brokers": broker}, topics={"open_cases": namespace})
    create_topic(settings, namespace, 2, {"cleanup.policy": "compact"})
    example = {"settings": settings, "env": {"PGHOST": postgres, "PGUSER": "postgres"}}

    def publish(rows):
        with producer(settings) as writer:
            for case_id, activity in rows:
                writer.send(namespace, activity and row(case_id, activity), case_id.encode())

    def table():
        with suppress(psycopg.errors.UndefinedTable):
            return dict(database.execute("SELECT case_id, last_activity FROM open_cases"))

    with wait_until(lambda: connect(postgres), "PostgreSQL") as database:
        publish([("1", "New"), ("2", "New"), ("1", "Assigned"), ("3", "New"), ("3", None)])
        with Process(module="docs.open_cases_to_postgres", **example) as process:
            process.wait_for(lambda: table() == {"1": "Assigned", "2": "New"})
            publish([("2", None), ("'); --", "a\0b"), (LONG_ID, "New")])
            expected = {"1": "Assigned", "'); --": "a\ufffdb", LONG_ID: "New"}
            process.wait_for(lambda: table() == expected)

        database.execute("INSERT INTO open_cases VALUES ('its tombstone is long gone')")
        with Process(module="docs.open_cases_to_postgres", **example) as process:
            process.wait_for(lambda: table() == expected)
        result = database.execute("SELECT * FROM open_cases")
        assert {column.name for column in result.description} <= set(OpenCaseRow.__annotations__)
        assert NOON in result.fetchone()
