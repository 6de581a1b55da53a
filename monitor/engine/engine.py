"""The model and the settings that all partitions of a worker share."""

from collections import Counter

from model.predictor import Predictor
from monitor.config import Settings
from monitor.engine.answers import Answerer
from monitor.engine.shard import Partitioner, Shard


class Engine(Answerer):
    """`counts` tallies predictions, duplicates, filtered, forwarded, late, backfilled, deleted,
    ended, expired, unknown_activities, alerts_raised and alerts_cleared. `rejections` is by reason.
    """

    def __init__(self, settings: Settings, version: str, predictor: Predictor) -> None:
        super().__init__(settings, version, predictor)
        self.rejections: Counter[str] = Counter()
        self._shards: list[Shard] = []

    def open_shard(self, partition: int, partitions: int, home_of: Partitioner) -> Shard:
        shard = Shard(self, self.rejections, partition, partitions, home_of, self.open_cases)
        self._shards.append(shard)
        return shard

    def close_shard(self, shard: Shard) -> None:
        self._shards.remove(shard)

    def open_cases(self) -> int:
        return sum(len(shard.book.open) for shard in self._shards)
