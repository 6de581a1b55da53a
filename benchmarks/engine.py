"""CPU time for each event of the engine and of two PyTorch baselines, on one core."""

import argparse
import gc
from collections import defaultdict, deque
from functools import partial
from pathlib import Path
from random import Random

import torch
from threadpoolctl import threadpool_limits

from benchmarks.timing import cpu_seconds
from benchmarks.torch_search import Batched, Plain
from model.events import stream_order
from model.logs.reader import read_log
from model.predictor import Predictor
from monitor.config import Settings
from monitor.engine.answers import Answerer
from monitor.engine.offline import OfflineRun
from monitor.store import ModelStore

BATCHES = (64, 256, 1024)
PLAIN_EVERY = 8  # plain PyTorch is timed on every eighth event: it keeps nothing between them


def sample_stream(traces, events):
    """Whole cases in time order. No end is marked, so that every event is searched."""
    traces, chosen = Random(0).sample(traces, len(traces)), []
    while traces and events > 0:
        chosen.append(traces.pop())
        events -= len(chosen[-1].events)
    return [(case_id, event, False) for case_id, event, _ in stream_order(chosen)]


def prefixes_of(stream):
    cases, prefixes = defaultdict(list), []
    for case_id, event, _ in stream:
        cases[case_id].append(event)
        prefixes.append((case_id, cases[case_id].copy()))
    return prefixes


def engine(checkpoint, stream, **sections):
    settings = Settings(**sections)
    predictor = Predictor(checkpoint, settings.search, settings.forecast)
    predictor.warm()
    return lambda: OfflineRun(Answerer(settings, "v1", predictor)).predict(stream)


def compare(checkpoint, stream, rounds):
    prefixes, search = prefixes_of(stream), Settings().search
    beam = engine(checkpoint, stream, forecast={"samples": 0})
    forecast = engine(checkpoint, stream)
    plain = partial(Plain(checkpoint, search).predict, prefixes[::PLAIN_EVERY])
    batched = {n: partial(Batched(checkpoint, search, n).predict, prefixes) for n in BATCHES}

    ours = [message["suffix"] for message in beam()]
    theirs = [*plain(), *batched[BATCHES[0]]()]
    same = sum(a == b for a, b in zip(ours[::PLAIN_EVERY] + ours, theirs, strict=True))
    print(f"{len(stream):,} events; PyTorch finds the same suffix for {same / len(theirs):.2%}")

    gc.freeze()
    contenders = {"plain": plain, **batched}
    contenders |= {"beam": lambda: deque(beam(), 0), "forecast": lambda: deque(forecast(), 0)}
    cost = {name: 1e6 * s / len(stream) for name, s in cpu_seconds(contenders, rounds).items()}
    cost["plain"] *= len(stream) / len(prefixes[::PLAIN_EVERY])
    batch = min(BATCHES, key=cost.get)
    print(f"  plain PyTorch               {cost['plain']:8.1f} us")
    print(f"  PyTorch in batches of {batch:<6}{cost[batch]:8.1f} us")
    for name, title in ("beam", "engine, normalised beam"), ("forecast", "engine, with forecast"):
        ratios = f"{cost['plain'] / cost[name]:.1f}x plain, {cost[batch] / cost[name]:.1f}x batched"
        print(f"  {title:28}{cost[name]:8.1f} us  {ratios}")


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("log", type=Path)
    options.add_argument("--models", required=True, help="a store from `aston train`")
    options.add_argument("--events", type=int, default=4000)
    options.add_argument("--rounds", type=int, default=3)
    given = options.parse_args()
    settings = Settings(models={"store": given.models})
    _, checkpoint = ModelStore(settings.models).load()
    traces = read_log(given.log, settings.log, settings.events.timezone).traces
    torch.set_num_threads(1)
    with threadpool_limits(1):
        print(given.log.name, end=": ")
        compare(checkpoint, sample_stream(traces, given.events), given.rounds)


if __name__ == "__main__":
    main()
