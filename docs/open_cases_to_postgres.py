"""Keeps a PostgreSQL table equal to the open-cases topic. See "A table in PostgreSQL" in kafka.md.

Kafka's settings come from config.toml and ASTON_ variables, PostgreSQL's from PGHOST and its kin.
"""

import json
import sys
from itertools import chain, islice

import psycopg
from psycopg.types.json import Jsonb

from monitor.config import load_settings
from monitor.kafka.clients import consumer
from monitor.kafka.reading import assign_all, read_until

# Columns are filled by name. Add attribute_priority, say, to get that of cases.row_attributes.
TABLE = """CREATE TABLE IF NOT EXISTS open_cases (
    case_id text NOT NULL, EXCLUDE USING hash (case_id WITH =), position integer,
    started_at timestamptz, last_activity text, last_event_at timestamptz,
    next_activity text, next_probability real, expected_path text,
    earliest_finish timestamptz, expected_finish timestamptz, latest_finish timestamptz,
    deadline timestamptz, deadline_risk real, alerts text, partial boolean, model text)"""
INSERT = "INSERT INTO open_cases SELECT * FROM jsonb_populate_recordset(NULL::open_cases, %s)"


def storable(value):
    """PostgreSQL's text cannot hold NUL."""
    return value.replace("\0", "\ufffd") if isinstance(value, str) else value


def apply(database, records):
    while latest := {storable(r.key.decode()): r.value for r in islice(records, 1000)}:
        rows = [json.loads(value) for value in latest.values() if value is not None]
        database.execute("DELETE FROM open_cases WHERE case_id = ANY(%s)", [list(latest)])
        database.execute(INSERT, [Jsonb([{k: storable(v) for k, v in r.items()} for r in rows])])
    database.commit()


settings = load_settings()
topic = settings.topics.open_cases or sys.exit("Set topics.open_cases first.")
with consumer(settings) as reader, psycopg.connect() as database:
    # Kafka drops tombstones after a day, so each start rebuilds the table, in one transaction.
    database.execute(TABLE)
    database.execute("DELETE FROM open_cases")
    apply(database, read_until(reader, reader.end_offsets(assign_all(reader, topic))))
    while True:
        apply(database, chain.from_iterable(reader.poll(timeout_ms=1000).values()))
