from typer.testing import CliRunner

from monitor.cli import build_app
from monitor.config.trainer import ModelSettings
from monitor.store import ModelStore
from tests.models import small_checkpoint


def test_list_rollback_and_promote(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("monitor.logging.configure_logging", lambda level: None)

    def aston(*arguments):
        return CliRunner().invoke(build_app("models"), ["models", *arguments])

    assert "no model in models yet" in aston("list").stderr
    store = ModelStore(ModelSettings())
    for similarity in (0.5, 0.75):
        store.publish(small_checkpoint(), scores={"similarity": similarity})

    _, first, second = aston("list").stdout.splitlines()
    assert first.startswith("v1 previous")
    assert second.startswith("v2 current")
    assert "2024-03-04 to" in second
    assert "similarity 0.75" in second

    assert aston("rollback").stdout == "v1 is now the current model.\n"
    assert "promotes none" in aston("list").stderr
    assert aston("promote", "v2").stderr == ""
    assert store.current() == "v2"
