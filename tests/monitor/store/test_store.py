import json
import multiprocessing
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count
from math import nan

import pytest
from fsspec import AbstractFileSystem, register_implementation
from fsspec.config import conf
from moto.server import ThreadedMotoServer
from s3fs import S3FileSystem

from model import checkpoint
from model.errors import UserError
from monitor.config.trainer import ModelSettings
from monitor.store import ModelStore, store
from monitor.store.files import Files
from monitor.store.trained_cases import TrainedCases
from tests.models import small_checkpoint
from tests.traces import HOUR, START, trace


def model(mark):
    """Checkpoints that can be told apart."""
    return replace(small_checkpoint(), longest_trace=mark)


def mark_of(models, version=None):
    return models.load(version)[1].longest_trace


def open_store(location, **settings):
    return ModelStore(ModelSettings(store=str(location), **settings))


@pytest.fixture(scope="module")
def s3_options():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield {
        "endpoint_url": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "key": "dummy",
        "secret": "dummy",
        "client_kwargs": {"region_name": "eu-west-1"},
    }
    server.stop()


@pytest.fixture
def bucket(s3_options, namespace, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setitem(conf, "s3", s3_options)
    S3FileSystem(**s3_options).mkdir(namespace)
    return f"s3://{namespace}/models"


@pytest.fixture(params=["folder", "s3"])
def location(request, tmp_path):
    return request.getfixturevalue("bucket") if request.param == "s3" else tmp_path / "models"


def test_another_reader_sees_each_version_as_it_was_published(location):
    writer, reader = open_store(location), open_store(location)
    assert reader.current() is None
    with pytest.raises(UserError, match=r"no model .* yet"):
        reader.load()
    assert writer.publish(model(11), [trace("AB", "old")], {"similarity": 0.5, "odd": nan}) == "v1"
    assert reader.current() == "v1"
    assert writer.publish(model(12)) == "v2"
    assert (mark_of(reader), mark_of(reader, "v1")) == (12, 11)
    first = reader.catalogue().versions["v1"]
    assert first.extent == small_checkpoint().extent
    assert first.scores["similarity"] == 0.5
    assert trace("ABC", "old") in reader.trained_cases("v1")
    assert trace("AB", "new") not in reader.trained_cases("v1")
    assert trace("AB", "old", START + HOUR) not in reader.trained_cases("v1")


def test_pruning_spares_the_current_version_and_the_one_before(location):
    models = open_store(location, keep=1)
    for mark in (1, 2):
        models.publish(model(mark))
    for mark in (3, 4):
        models.offer(model(mark), TrainedCases(), {}, beaten="v1")
    assert list(models.catalogue().versions) == ["v1", "v2", "v4"]
    folders = sorted(name.split("-")[0] for name in Files(str(location)).names())
    assert folders == ["catalogue", "v1", "v2", "v4"]
    assert mark_of(models, models.roll_back().current) == 1
    with pytest.raises(UserError, match=r"no version v3. Its versions: v1, v2, v4"):
        models.promote("v3")


def test_a_publisher_that_is_overtaken_starts_again(location, monkeypatch):
    slow, create = open_store(location), Files.create

    def overtaken(files, path, data):
        if path.startswith("catalogue"):
            monkeypatch.setattr(Files, "create", create)
            open_store(location).publish(model(1))
        create(files, path, data)

    monkeypatch.setattr(Files, "create", overtaken)
    assert slow.publish(model(2)) == "v2"
    assert (mark_of(slow, "v1"), mark_of(slow, "v2")) == (1, 2)
    assert len(Files(str(location)).names()) == 3


def test_racing_publishers_each_get_a_version_of_their_own(tmp_path):
    def publish(mark):
        return open_store(tmp_path, keep=20).publish(model(mark))

    small_checkpoint()
    with ThreadPoolExecutor(4) as pool:
        versions = list(pool.map(publish, range(1, 13)))
    assert [mark_of(open_store(tmp_path), version) for version in versions] == list(range(1, 13))


def publish_until_killed(folder, calls):
    """Dies at the given call of those that change the disk."""
    counter = count()

    def mortal(function):
        def call(*arguments, **options):
            if next(counter) == calls:
                os.kill(os.getpid(), signal.SIGKILL)
            return function(*arguments, **options)

        return call

    for name in ("mkdir", "fsync", "link", "unlink", "rmdir"):
        setattr(os, name, mortal(getattr(os, name)))
    open_store(folder, keep=1).publish(model(3))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_kill_at_any_step_of_publishing_leaves_a_store_that_loads(tmp_path):
    for mark in (1, 2):
        open_store(tmp_path / "start").publish(model(mark))
    outcomes = []
    for calls in count():
        folder = shutil.copytree(tmp_path / "start", tmp_path / str(calls))
        child = multiprocessing.get_context("fork").Process(
            target=publish_until_killed, args=(folder, calls)
        )
        child.start()
        child.join()
        if child.exitcode == 0:
            break
        assert child.exitcode == -signal.SIGKILL
        models = open_store(folder, keep=1)
        outcomes.append(mark_of(models))
        assert all(f"v{mark_of(models, name)}" == name for name in models.catalogue().versions)
        models.publish(model(9))
        assert len(list(folder.iterdir())) == 3  # the catalogue and two versions: no debris
    assert outcomes == sorted(outcomes)
    assert set(outcomes) == {2, 3}


def test_a_rollback_holds_until_someone_promotes(tmp_path):
    models = open_store(tmp_path)
    for mark in (1, 2, 3):
        models.publish(model(mark))
    assert [models.roll_back().current for _ in range(2)] == ["v2", "v1"]
    with pytest.raises(UserError, match="nothing to roll back to"):
        models.roll_back()
    assert models.offer(model(4), TrainedCases(), {}, beaten="v1")[1].current == "v1"
    assert not models.promote("v4").held
    assert models.offer(model(5), TrainedCases(), {}, beaten="v4")[1].current == "v5"
    assert models.promote("v2").held
    assert not models.promote("v2").held


@pytest.mark.parametrize("file", ["weights.safetensors", "model.json"])
def test_a_damaged_version_is_neither_loaded_nor_promoted(tmp_path, file):
    models = open_store(tmp_path)
    for mark in (1, 2):
        models.publish(model(mark))
    [path] = tmp_path.glob(f"v1-*/{file}")
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    for action in (lambda: models.load("v1"), lambda: models.promote("v1"), models.roll_back):
        with pytest.raises(UserError, match=rf"v1 is corrupt: .*{file}"):
            action()
    path.unlink()
    with pytest.raises(UserError, match=f"lacks .*{file}"):
        models.load("v1")
    assert models.current() == "v2"


def test_a_checkpoint_from_a_later_release_is_refused(tmp_path, monkeypatch):
    models = open_store(tmp_path)
    models.publish(model(1))
    with monkeypatch.context() as later:
        later.setattr(checkpoint, "FORMAT", checkpoint.FORMAT + 1)
        models.publish(model(2))
    with pytest.raises(UserError, match=r"Model v2 .* Upgrade"):
        models.load()
    assert mark_of(models, models.roll_back().current) == 1


@pytest.mark.parametrize(
    ("text", "cause"), [(json.dumps({"format": 2}), "Upgrade"), ('{"form', "corrupt .* Delete it")]
)
def test_a_catalogue_that_cannot_be_read_is_not_written_over(tmp_path, text, cause):
    models = open_store(tmp_path)
    models.publish(model(1))
    (tmp_path / "catalogue" / "0000000002.json").write_text(text)
    for action in (models.current, lambda: models.publish(model(2))):
        with pytest.raises(UserError, match=cause):
            action()


def test_old_catalogues_go_and_other_files_stay(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "CATALOGUES_KEPT", 3)
    (tmp_path / "v1").mkdir()
    (tmp_path / "notes.txt").touch()
    for mark in range(1, 7):
        open_store(tmp_path, keep=1).publish(model(mark))
    assert len(list((tmp_path / "catalogue").iterdir())) == 3
    assert {"v1", "notes.txt"} < {path.name for path in tmp_path.iterdir()}


def test_a_folder_may_have_wildcards_in_its_name(tmp_path):
    models = open_store(tmp_path / "models [new]*", keep=1)
    for mark in (1, 2, 3):
        models.publish(model(mark))
    assert mark_of(models) == 3
    assert len(list((tmp_path / "models [new]*").iterdir())) == 3


def test_an_unusable_location_is_explained_without_its_password(tmp_path, bucket):
    with pytest.raises(UserError, match="Cannot use the model store nothing://host/x") as refusal:
        open_store("nothing://user:hunter2@host/x")
    assert "hunter2" not in str(refusal.value)
    (tmp_path / "file").touch()
    for location in (tmp_path / "file", "s3://no-such-bucket/models"):
        with pytest.raises(UserError, match="Cannot use the model store"):
            open_store(location).publish(model(1))


class Quoting(AbstractFileSystem):
    protocol = "quoting"

    def ls(self, path, **_):
        raise PermissionError(f"Access to {path} is denied")


@pytest.mark.parametrize(
    "rest",
    ["key:hun/ter2@bucket/x", "key:hun@t?er2@bucket/x", "hunter2@bucket/x", "bucket/x?sig=hunter2"],
)
def test_no_part_of_a_secret_is_in_the_name_or_in_an_error(rest):
    register_implementation("quoting", Quoting, clobber=True)
    models = open_store(f"quoting://{rest}")
    assert models.name == "quoting://bucket/x"
    with pytest.raises(UserError, match="PermissionError") as refusal:
        models.current()
    assert not any(part in str(refusal.value) for part in ("hun", "er2"))
    with pytest.raises(UserError, match="Access to bucket/x@2"):
        open_store("quoting://bucket/x@2").current()
