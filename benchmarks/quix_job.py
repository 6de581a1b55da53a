# /// script
# requires-python = ">=3.11"
# dependencies = ["quixstreams>=3.28,<3.29"]
# ///
"""Quix Streams keeping each case's activities and answering with their checksum, exactly once.

It needs an older confluent-kafka than the product, so uv gives it an environment of its own.
Arguments: broker, group, input topic, output topic.
"""

import sys
import zlib

from quixstreams import Application

COMMIT_SECONDS = 0.02


def answer(event, state):
    prefix = [*state.get("prefix", ()), event["activity"]]
    if event.get("end"):
        state.delete("prefix")
    else:
        state.set("prefix", prefix)
    checksum = zlib.crc32(",".join(prefix).encode())
    return {"case_id": event["case_id"], "position": len(prefix), "checksum": checksum}


def main(broker, group, source, sink):
    app = Application(
        broker,
        consumer_group=group,
        auto_offset_reset="earliest",
        processing_guarantee="exactly-once",
        commit_interval=COMMIT_SECONDS,
        # librdkafka would otherwise pause for a second whenever its queue is full.
        consumer_extra_config={"fetch.queue.backoff.ms": 10},
        loglevel="WARNING",
    )
    app.dataframe(app.topic(source)).apply(answer, stateful=True).to_topic(app.topic(sink))
    app.run()


if __name__ == "__main__":
    main(*sys.argv[1:])
