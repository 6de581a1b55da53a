"""The job of `quix_job` as Faust's manual would write it: at least once, and with no model.

Arguments: broker, group, input topic, output topic.
"""

import sys
import zlib

import faust


def main(broker, group, source, sink):
    app = faust.App(
        group, broker=f"kafka://{broker}", topic_partitions=4, web_enabled=False, store="memory://"
    )
    prefixes = app.Table("prefixes", default=list)
    answers = app.topic(sink)

    @app.agent(app.topic(source, key_type=str))
    async def answer(events):
        async for event in events:
            case_id = event["case_id"]
            prefix = [*prefixes[case_id], event["activity"]]
            if event.get("end"):
                prefixes.pop(case_id, None)
            else:
                prefixes[case_id] = prefix
            checksum = zlib.crc32(",".join(prefix).encode())
            value = {"case_id": case_id, "position": len(prefix), "checksum": checksum}
            await answers.send(key=case_id, value=value)

    faust.Worker(app, loglevel="warning", quiet=True).execute_from_commandline()


if __name__ == "__main__":
    main(*sys.argv[1:])
