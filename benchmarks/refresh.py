"""Does refreshing help? A real worker and trainer on Apache Kafka, against the frozen first model.

    python -m benchmarks.refresh                  the simulated loan office, whose process changes
    python -m benchmarks.refresh LOG              a log in time order
    python -m benchmarks.refresh LOG --shuffled   the same, but what is learnt from is nonsense

Scores are the mean Levenshtein similarity of `suffix` over all prefixes but the closing ones. The
stream waits while the trainer trains, since minutes are nothing beside cases that last days.
"""

import argparse
import json
import resource
import tempfile
import time
from pathlib import Path
from random import Random
from statistics import fmean, stdev

from benchmarks.rig import apache_kafka, fresh_topics
from model.evaluation.scores import similarity
from model.evaluation.splits import as_of
from model.event_message import event_message
from model.events import label, stream_order
from model.logs.reader import read_log
from model.predictor import Encoding, Predictor
from model.training import train
from monitor.config import Settings
from monitor.demo.loans import simulate
from monitor.kafka.reading import read_topic
from monitor.kafka.sending import sender
from monitor.kafka.topics import Names
from monitor.messages import encode
from monitor.store import ModelStore
from monitor.trainer.gate import is_reserved
from tests.processes import Process
from tests.traces import shuffled

HISTORY, UNCHANGED, CHANGED, LAST = 2000, 500, 2000, 500  # cases of the simulation
CASES_A_PAUSE = 50
DECISION = ("trigger", "finished_cases", "open_cases", "verdict", "scores")
SETTINGS = Settings(forecast={"samples": 0})  # the forecast has no bearing on `suffix`


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("log", type=Path, nargs="?")
    parser.add_argument("--broker", help="a running Kafka (default: start one)")
    parser.add_argument("--steps", type=int, help="of each refresh (default: the trainer's own)")
    parser.add_argument("--shuffled", action="store_true", help="all cases but the gate's")
    options = parser.parse_args()
    with apache_kafka(options.broker) as broker:
        (replayed_log if options.log else changing_process)(options, broker)
    spent = (resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    print(f"CPU time: {sum(usage.ru_utime + usage.ru_stime for usage in spent):.0f} s")


def changing_process(options, broker):
    traces = simulate(HISTORY + UNCHANGED + CHANGED, change_at=HISTORY + UNCHANGED)
    frozen, refreshed = experiment(traces, HISTORY, broker, options.steps)
    ideal = train(simulate(CHANGED, change_at=0, seed=1), SETTINGS.recipe)
    for title, cases in (f"last {LAST}", traces[-LAST:]), (f"all {CHANGED}", traces[-CHANGED:]):
        low, ours, high = (
            mean(scores(cases, suffixes, with_lifecycle=False))
            for suffixes in (offline(frozen, cases), refreshed, offline(ideal, cases))
        )
        print(
            f"{title} changed cases: frozen {low:.4f}, refreshed {ours:.4f}, "
            f"new process alone {high:.4f}; {(ours - low) / (high - low):.1%} of the gap regained"
        )


def replayed_log(options, broker):
    whole = SETTINGS.log.model_copy(update={"all_finished": True})
    traces = read_log(options.log, whole, SETTINGS.events.timezone).traces
    traces = sorted(traces, key=lambda trace: trace.events[0].time)
    half, random = len(traces) // 2, Random(0)
    if options.shuffled:
        traces[half:] = [t if is_reserved(t) else shuffled(t, random) for t in traces[half:]]
    frozen, refreshed = experiment(traces, half, broker, options.steps)
    live = traces[half:]
    old, new = (scores(live, s, frozen.with_lifecycle) for s in (offline(frozen, live), refreshed))
    gain = mean(new) - mean(old)
    residuals = [sum(n) - sum(o) - gain * len(n) for n, o in zip(new, old, strict=True)]
    error = stdev(residuals) * len(live) ** 0.5 / sum(map(len, new))
    print(
        f"{options.log.name}, {len(live):,} cases: frozen {mean(old):.4f}, "
        f"refreshed {mean(new):.4f}; gain {gain:+.4f}, standard error {error:.4f}"
    )


def experiment(traces, known, broker, steps):
    """The model of what was known when case number `known` began, and the suffixes published."""
    history = [as_of(trace, traces[known].events[0].time) for trace in traces[:known]]
    frozen = train(history, SETTINGS.recipe)
    sections = {
        "forecast": SETTINGS.forecast,
        "training": {"steps": steps},
        "worker": {"model_poll": 0.2},
    }
    with (
        tempfile.TemporaryDirectory() as folder,
        fresh_topics(broker, Path(folder), **sections) as settings,
    ):
        ModelStore(settings.models).publish(frozen, history)
        stream(traces[known:], settings)
        names = Names.of(settings)
        reports = (json.loads(record.value) for record in read_topic(settings, names.models))
        for report in (report for report in reports if report["type"] == "decision"):
            print(*(report[key] for key in DECISION))
        published = (json.loads(r.value) for r in read_topic(settings, names.predictions))
        return frozen, {(p["case_id"], p["position"]): p["suffix"] for p in published}


def stream(traces, settings):
    store = ModelStore(settings.models)
    with (
        Process("worker", "--port", 0, settings=settings) as worker,
        Process("trainer", "--port", 0, settings=settings) as trainer,
        sender(settings, Names.of(settings).events) as send,
    ):

        def settle(sent):
            send.flush()
            worker.wait_for(lambda: worker.metric("aston_predictions_total") == sent)
            rounds = trainer.metric("aston_trainer_rounds_total")
            trainer.wait_for(lambda: trainer.metric("aston_trainer_rounds_total") >= rounds + 2)
            while trainer.metric("aston_trainer_training"):
                time.sleep(0.5)
            worker.wait_for(lambda: worker.metric("aston_model_info", version=store.current()))

        ended = 0
        for sent, (case_id, event, end) in enumerate(stream_order(traces), 1):
            send(case_id.encode(), encode(event_message(case_id, event, end)))
            ended += end
            if end and (ended % CASES_A_PAUSE == 0 or ended == len(traces)):
                settle(sent)


def offline(checkpoint, traces):
    predictor, suffixes = Predictor(checkpoint, SETTINGS.search, SETTINGS.forecast), {}
    for trace in traces:
        cuts, encoding = range(1, len(trace.events)), Encoding()
        answers = predictor.predict([(trace.case_id, trace.events, cut, encoding) for cut in cuts])
        suffixes |= {(trace.case_id, cut): a["suffix"] for cut, a in enumerate(answers, 1)}
    return suffixes


def scores(traces, suffixes, with_lifecycle):
    """For each case, the similarity at each prefix."""
    labels = {t.case_id: [label(event, with_lifecycle) for event in t.events] for t in traces}
    return [
        [similarity(suffixes[case_id, cut], actual[cut:]) for cut in range(1, len(actual))]
        for case_id, actual in labels.items()
    ]


def mean(cases):
    return fmean(score for case in cases for score in case)


if __name__ == "__main__":
    main()
