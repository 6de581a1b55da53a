"""The Faust app: the group, its rebalances, and the one agent."""

from typing import Any, cast

import faust
from faust.types import StreamT

from monitor.kafka.clients import faust_options
from monitor.worker.assignment import Assignment
from monitor.worker.faust_fixes import BatchApp
from monitor.worker.fetching import Batch

HEARTBEATS_PER_SESSION = 10
OFFSET_COMMIT_SECONDS = 0.5
METADATA_AGE_MS = 5000


def build_app(assignment: Assignment) -> faust.App:
    context = assignment.context
    names, session = context.names, context.settings.worker.session_timeout
    app = BatchApp(
        names.worker_group,
        context.poller,
        assignment.offsets,
        **faust_options(context.settings),
        broker_session_timeout=session,
        broker_heartbeat_interval=session / HEARTBEATS_PER_SESSION,
        # A join may take the whole session of a dead member.
        broker_request_timeout=session + 5,
        broker_commit_interval=OFFSET_COMMIT_SECONDS,
        consumer_metadata_max_age_ms=METADATA_AGE_MS,
        stream_recovery_delay=0,
        stream_wait_empty=False,
        topic_allow_declare=False,
        topic_disable_leader=True,
        web_enabled=False,
    )
    inputs = app.topic(names.events, names.inbox, value_serializer="raw", acks=False)

    @app.agent(inputs)
    async def answer(batches: StreamT[Any]) -> None:
        async for batch in batches:
            context.poller.deliver(cast(Batch, batch))

    async def revoked(*_: Any, **__: Any) -> None:
        assignment.revoke()

    async def assigned(_: faust.App, partitions: set[Any], **__: Any) -> None:
        await assignment.assign(partitions)

    app.on_partitions_revoked.connect(revoked)
    app.on_partitions_assigned.connect(assigned)
    return app
