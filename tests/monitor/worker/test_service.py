"""The worker as a process: what goes in and comes out, and how it starts, swaps and stops."""

import resource
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

import psutil
from confluent_kafka import TopicPartition
from confluent_kafka.admin import NewTopic

from monitor.kafka.embedded import embedded_broker
from monitor.kafka.marker import MARKER_KEY, Marker, Position
from monitor.kafka.topics import Names, prepare_topics
from monitor.store import ModelStore
from tests.models import small_checkpoint
from tests.processes import PATIENCE, Process
from tests.streams import (
    Audit,
    Follower,
    Load,
    Oracle,
    altered,
    encoded,
    finish,
    new_admin,
    new_producer,
    random_stream,
    send,
)


def some(name, count=100):
    return list(islice(random_stream(name, running=5, prefix=name), count))


def send_in_transactions(settings, topic, aborted, committed):
    producer = new_producer(settings, transactional_id=f"{settings.kafka.namespace}-feed")
    producer.init_transactions(PATIENCE)
    for records, end in (
        (aborted, producer.abort_transaction),
        (committed, producer.commit_transaction),
    ):
        producer.begin_transaction()
        send(producer, topic, records)
        end(PATIENCE)


def test_every_codec_is_read_and_aborted_events_are_not(broker, configured):
    settings = configured(broker)
    names, oracle = Names.of(settings), Oracle(settings, v1=small_checkpoint())
    prepare_topics(settings)
    for codec in ("gzip", "snappy", "lz4", "zstd"):
        send(new_producer(settings, compression_type=codec), names.events, oracle.note(some(codec)))
    aborted = [encoded(*message) for message in some("aborted")]
    send_in_transactions(settings, names.events, aborted, oracle.note(some("committed")))
    send(new_producer(settings), names.events, [(None, b"not JSON"), (b"key", None)])

    with (
        Process("worker", "--port", 0, settings=settings) as worker,
        Follower(settings, names.predictions) as predictions,
        Follower(settings, names.rejected) as rejected,
    ):
        worker.wait_for(lambda: len(predictions.kept) >= 500 and len(rejected.kept) >= 2)
        assert oracle.audit(predictions.kept) == Audit(0, 0, 0)

        # Commit markers leave no lag behind.
        worker.wait_for(lambda: worker.metric("aston_predictions_total") == 500)
        worker.wait_for(lambda: worker.metric("aston_lag") == 0)
        assert worker.metric("aston_rejected_total") == 2
        assert worker.metric("aston_open_cases") == len(oracle.cases) - len(oracle.ended)
        assert worker.metric("aston_model_info", version="v1") == 1
        assert worker.metric("aston_latency_seconds_count") > 0
        assert worker.metric("aston_cache_hits_total") > worker.metric("aston_cache_misses_total")
        assert worker.metric("aston_forwarded_total") == 0
        assert worker.get("/healthz") == (200, "ok\n")

        loaded = [area.path for area in psutil.Process(worker.pid).memory_maps()]
        assert not [path for path in loaded if "libtorch" in path]
        assert worker.stop() == 0
        assert not list(worker.folder.iterdir())


def test_it_waits_for_a_model_refuses_a_corrupt_one_and_swaps_under_load(broker, configured):
    settings = configured(broker, with_model=False, worker={"model_poll": "50ms"})
    first = small_checkpoint()
    store, oracle = ModelStore(settings.models), Oracle(settings, v1=first, v3=altered(first))
    prepare_topics(settings)
    with (
        Process("worker", "--port", 0, settings=settings) as worker,
        Follower(settings, Names.of(settings).predictions) as predictions,
    ):

        def wait_for_answers_by(version):
            seen = len(predictions.kept)
            worker.wait_for(lambda: any(m["model"] == version for m in predictions.kept[seen:]))

        with Load(settings, oracle, random_stream(1), rate=200):
            complaint = worker.wait_for_log("no model")["event"]
            assert "`aston train" in complaint
            assert "`aston trainer`" in complaint
            assert worker.get("/readyz") == (503, "waiting for a model\n")
            assert worker.get("/healthz")[0] == 200

            store.publish(first, [])
            wait_for_answers_by("v1")
            with worker.paused():
                store.publish(first, [])
                (weights,) = Path(settings.models.store).glob("**/v2*/*.safetensors")
                weights.write_bytes(weights.read_bytes()[:100])
            refusal = worker.wait_for_log("Model refused")
            assert (refusal["model"], refusal["serving"]) == ("v2", "v1")
            wait_for_answers_by("v1")
            store.publish(altered(first), [])
            wait_for_answers_by("v3")
        worker.wait_for(lambda: len(predictions.kept) >= oracle.count)
        assert worker.metric("aston_models_refused_total") == 1
    assert oracle.audit(predictions.kept) == Audit(0, 0, 0)


def test_what_kafka_has_lost_is_never_passed_over_in_silence(broker, configured):
    settings = configured(broker, topics={"partitions": 1})
    names, admin = Names.of(settings), new_admin(settings)
    prepare_topics(settings)
    producer = new_producer(settings)
    marker = Marker(1, Position(2), Position(0), state_id="that of a deleted topic")
    send(producer, names.state, [(MARKER_KEY, marker.encode())])
    send(producer, names.events, [encoded(*message) for message in some("old", 10)])
    finish(admin.delete_records([TopicPartition(names.events, 0, 6)]))

    with (
        Process("worker", "--port", 0, settings=settings) as worker,
        Follower(settings, names.predictions) as predictions,
    ):
        loss = worker.wait_for_log("deleted before it was read")
        assert (loss["level"], loss["marked"], loss["going_on_from"]) == ("error", 2, 6)
        worker.wait_for_log("Records of the state topic were deleted")
        worker.wait_for(lambda: len(predictions.kept) == 4)

        # The new topic is longer than the old one when the worker first sees it.
        with worker.paused():
            finish(admin.delete_topics([names.events]))
            finish(admin.create_topics([NewTopic(names.events, 1)]))
            send(new_producer(settings), names.events, [encoded(*m) for m in some("new", 30)])
        worker.wait_for_log("deleted and created again")
        worker.wait_for(lambda: len(predictions.kept) >= 34)
        offsets = [message["source"]["offset"] for message in predictions.kept]
        assert offsets == [*range(6, 10), *range(30)]
        assert worker.metric("aston_incidents_total", kind="input_recreated") == 1


def test_many_partitions_need_no_higher_limit_on_open_files(broker, configured):
    settings = configured(broker, topics={"partitions": 12})
    with Process("worker", "--port", 0, settings=settings) as worker:
        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.prlimit(worker.pid, resource.RLIMIT_NOFILE, (24, hard))
        worker.wait_until_ready()
        assert psutil.Process(worker.pid).num_fds() > 24


def test_an_outage_is_unhealthy_and_does_not_hold_up_a_stop(configured):
    with ExitStack() as running:
        broker = running.enter_context(embedded_broker())
        settings = configured(broker, worker={"stalled_after": "2s"})
        with Process("worker", "--port", 0, settings=settings) as worker:
            worker.wait_until_ready()
            worker.wait_for(lambda: worker.get("/healthz")[0] == 200)

            running.close()
            worker.wait_for(lambda: "no progress" in worker.get("/healthz")[1])
            assert worker.stop() == 0
