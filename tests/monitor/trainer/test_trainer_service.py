"""A real trainer beside a real worker, on Apache Kafka."""

import json

from monitor.config import Settings
from monitor.kafka.reading import read_topic
from monitor.kafka.topics import Names
from monitor.replay import Plan, replay_to_kafka
from monitor.store import ModelStore
from tests.processes import Process
from tests.traces import HOUR, START, trace


def cases(variant, numbers, finished=True):
    return [trace(variant, f"{variant}-{n}", START + n * HOUR, finished) for n in numbers]


def messages(settings, kind):
    topic = Names.of(settings).topics[kind]
    return [json.loads(record.value) for record in read_topic(settings, topic)]


def reports(settings, kind):
    return [report for report in messages(settings, "models") if report["type"] == kind]


def test_from_no_model_through_drift_and_a_kill_to_recovery(broker, namespace, tmp_path):
    settings = Settings(
        kafka={"brokers": broker, "namespace": namespace},
        models={"store": str(tmp_path)},
        training={"steps": 120},
        worker={"model_poll": 0.1},
        trainer={"report_every": 0, "rolling_cases": 50, "port": 0},
    )
    store = ModelStore(settings.models)

    def send(traces):
        return replay_to_kafka(traces, Plan(), settings)

    sent = send(cases("ABCE", range(300)) + cases("AB", range(270, 300), finished=False))
    with Process("worker", "--port", 0, settings=settings) as worker:
        with Process("trainer", settings=settings) as trainer:
            first = trainer.wait_for_log("A new model was judged")
            assert (first["verdict"], first["model"]) == ("first", "v1")
            assert 200 < first["finished_cases"] < 300
            assert 10 < first["open_cases"] < 30
            trainer.wait_for(lambda: trainer.metric("aston_trainer_window_cases") == 300)
            trainer.wait_for(lambda: trainer.metric("aston_live_similarity", model="v1") == 1)
            assert trainer.get("/readyz")[0] == trainer.get("/healthz")[0] == 200
            assert len(trainer.logged("Training a new model")) == 1

        # All of the change happens while the trainer is down, and the next one dies training.
        sent += send(cases("ANDE", range(400, 600)))
        worker.wait_for(lambda: worker.metric("aston_predictions_total") == sent)
        endless = {"ASTON_TRAINING__STEPS": "1000000"}
        with Process("trainer", settings=settings, env=endless) as trainer:
            assert trainer.wait_for_log("Training a new model")["trigger"] == "drift"
            trainer.wait_for(lambda: reports(settings, "accuracy")[-1]["similarity"] < 0.7)
        assert store.load()[0] == "v1"
        assert (drifts := reports(settings, "drift"))

        with Process("trainer", settings=settings) as trainer:
            second = trainer.wait_for_log("A new model was judged")
            assert (second["trigger"], second["verdict"]) == ("drift", "promoted")
            assert second["finished_cases"] < 260  # of 400: the old process is forgotten
            assert trainer.metric("aston_live_similarity", model="v1") < 0.7
            worker.wait_for_log("Model loaded", count=2)
            sent += send(cases("ANDE", range(700, 760)))
            trainer.wait_for(lambda: trainer.metric("aston_live_similarity", model="v2") > 0.95)
            worker.wait_for(lambda: worker.metric("aston_predictions_total") == sent)
            trainer.wait_for(lambda: len(reports(settings, "decision")) == 2)
            assert trainer.stop() == 0

    assert reports(settings, "drift") == drifts
    assert reports(settings, "decision")[1]["scores"] == second["scores"]
    assert "N" in store.load()[1].activities
