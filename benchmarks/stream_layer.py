"""The worker's stream layer with the job of `quix_job` in place of the engine, and no model."""

import zlib

import msgspec

from monitor.config import load_settings
from monitor.logging import configure_logging
from monitor.worker.service import Worker

SLICE = 1024


class ChecksumShard:
    """Keeps each case's activities, and answers each event with a checksum of them."""

    def __init__(self):
        self._cases = {}

    def restore(self, key, value):
        if value is not None:
            self._cases.setdefault(key.rpartition(b"/")[0], []).append(value.decode())

    def resume(self, now):
        pass

    def tick(self, now, out):
        return False

    def process(self, records, start, now, out, inbox=False):
        decode, encode = msgspec.json.decode, msgspec.json.encode
        for record in records[start : start + SLICE]:
            key, event = record.key, decode(record.value)
            prefix = self._cases.setdefault(key, [])
            prefix.append(event["activity"])
            position, checksum = len(prefix), zlib.crc32(",".join(prefix).encode())
            answer = {"case_id": event["case_id"], "position": position, "checksum": checksum}
            out.predictions.append((key, encode(answer)))
            if event.get("end"):
                del self._cases[key]
                out.state += [(b"%b/%d" % (key, n), None) for n in range(1, position)]
            else:
                out.state.append((b"%b/%d" % (key, position), event["activity"].encode()))
        return min(len(records), start + SLICE)


class ChecksumEngine:
    def open_shard(self, partition, partitions, home_of):
        return ChecksumShard()

    def close_shard(self, shard):
        pass


class ChecksumWorker(Worker):
    async def start_engine(self):
        return ChecksumEngine()


if __name__ == "__main__":
    configure_logging("info")
    ChecksumWorker(load_settings()).run()
