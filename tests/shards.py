"""The engine with lists in place of topics."""

import json
from functools import cache
from types import SimpleNamespace

from model.event_message import event_message
from model.events import SECOND, Event, format_time
from model.predictor import Predictor
from monitor.config import Settings
from monitor.engine import Engine, Outputs
from monitor.engine.inbox import seal
from monitor.kafka.partitioning import home_partition
from tests.models import small_checkpoint
from tests.traces import HOUR, START

TOPICS = ("predictions", "rejected", "cases", "alerts", "open_cases")


@cache
def _predictor(search, forecast):
    return Predictor(small_checkpoint(), search, forecast)


def engine_for(**sections):
    settings = Settings(**sections)
    return Engine(settings, "v1", _predictor(settings.search, settings.forecast))


def event(case_id, activity, hour, **fields):
    time = format_time(START + round(hour * HOUR))
    return {"case_id": case_id, "activity": activity, "timestamp": time, **fields}


def messages_of(stream):
    return [event_message(*item) for item in stream]


class Rig:
    """Plays the worker's part. Each output topic is an attribute, holding decoded messages."""

    def __init__(self, partitions=1, **sections):
        self.partitions, self.sections = partitions, sections
        self.now = START / SECOND
        self.state = [[] for _ in range(partitions)]
        self.inbox = [[] for _ in range(partitions)]
        self.offset = 0
        for topic in TOPICS:
            setattr(self, topic, [])
        self.restart()

    def restart(self, compact=False, **sections):
        self.sections |= sections
        self.engine = engine_for(**self.sections)
        self.shards = [
            self.engine.open_shard(p, self.partitions, home_partition)
            for p in range(self.partitions)
        ]
        for partition, shard in enumerate(self.shards):
            if compact:
                self.state[partition] = compacted(self.state[partition])
            for key, value in self.state[partition]:
                shard.restore(key, value)
            shard.resume(self.now)

    def send(self, *messages, partition=0, headers=(), sent=None, deliver=True):
        """Returns the predictions that these messages brought."""
        before = len(self.predictions)
        values = [m if isinstance(m, bytes | None) else json.dumps(m).encode() for m in messages]
        self._process(partition, [self._record(v, headers, sent) for v in values], inbox=False)
        if deliver:
            self.deliver()
        return self.predictions[before:]

    def load(self, *traces):
        before = len(self.predictions)
        for trace in traces:
            letter = seal(trace.case_id, trace.events, trace.finished)
            self.inbox[home_partition(trace.case_id, self.partitions)].append(letter)
        self.deliver()
        return self.predictions[before:]

    def deliver(self):
        for partition, letters in enumerate(self.inbox):
            self.inbox[partition] = []
            self._process(partition, [self._record(letter) for letter in letters], inbox=True)

    def wait(self, seconds, step=1):
        for _ in range(round(seconds / step)):
            self.now += step
            for partition, shard in enumerate(self.shards):
                out = Outputs()
                while shard.tick(self.now, out):
                    pass
                self._commit(partition, out)

    def _record(self, value, headers=(), sent=None):
        self.offset += 1
        timestamp = round((sent or self.now) * 1000)
        return SimpleNamespace(
            key=None, value=value, offset=self.offset, timestamp=timestamp, headers=headers
        )

    def _process(self, partition, records, inbox):
        out, start = Outputs(), 0
        while start < len(records):
            start = self.shards[partition].process(records, start, self.now, out, inbox=inbox)
        self._commit(partition, out)

    def _commit(self, partition, out):
        self.state[partition] += out.state
        self.largest = max(
            [getattr(self, "largest", 0)]
            + [len(v or b"") for topic in (*TOPICS, "state") for _, v in getattr(out, topic)]
        )
        for home, _, letter in out.forwarded:
            self.inbox[home].append(letter)
        for topic in TOPICS:
            for key, value in getattr(out, topic):
                getattr(self, topic).append(json.loads(value) if value else key.decode())


def compacted(records):
    last = {key: place for place, (key, _) in enumerate(records)}
    return [(k, v) for place, (k, v) in enumerate(records) if last[k] == place and v is not None]


def answer(prediction):
    """The part of a prediction that depends only on the case's events."""
    return {k: v for k, v in prediction.items() if k not in ("run", "source", "flags")}


def forecast_of(prediction):
    return [prediction[key] for key in ("position", "suffix", "probability", "forecast")]


def plain(activity, hour):
    return Event(activity, START + round(hour * HOUR))
