import re
import tomllib
from pathlib import Path

import pytest

from model.errors import UserError
from monitor.config import Settings, load_settings
from monitor.config.template import default_config

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_config_toml_is_up_to_date():
    assert (ROOT / "config.toml").read_text() == default_config(), "Run `make generated`."


def test_every_setting_is_listed_with_a_comment_and_its_default():
    text = default_config()
    keys = re.findall(r"^# .*\n#(\w+) = ", text, re.MULTILINE)
    sections = Settings.model_fields.values()
    assert keys == [key for section in sections for key in section.annotation.model_fields]
    uncommented = re.sub(r"^#(\w+ = (?!.*not set$))", r"\1", text, flags=re.MULTILINE)
    assert Settings(**tomllib.loads(uncommented)).model_dump() == Settings().model_dump()


def test_the_file_then_the_environment_then_flags(monkeypatch):
    Path("config.toml").write_text("\ufeff[search]\nwidth = 2\nalpha = 0.1\nstrategy = 'beam'")
    monkeypatch.setenv("ASTON_SEARCH__WIDTH", "3")
    monkeypatch.setenv("ASTON_SEARCH__STRATEGY", "random")
    search = load_settings(flags={"search.strategy": "argmax", "search.alpha": None}).search
    assert (search.alpha, search.width, search.strategy) == (0.1, 3, "argmax")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[search]\nwidht = 2", "Did you mean search.width"),
        ("[serach]", "Did you mean search"),
        ("[cases]\nidle = 'soon'", "cases.idle: 'soon' is not a duration"),
        ("[cases]\nidle = '6M'", "m for minutes, or d for days"),
        ("[events]\ntimezone = 'Mars'", "events.timezone"),
        ("[search", "not valid TOML"),
        ("[search]\nstrategy = \u201cbeam\u201d", "line 2.*a left double quotation mark"),
        ("[search]\nwidth =\u00a02", "a no-break space"),
        ("brokers = 'kafka:9092'", r"belongs under \[kafka\]"),
        ("[kafka]\nidle = '4h'", r"kafka.idle. It belongs under \[cases\]"),
    ],
)
def test_a_mistake_in_the_file_is_named(text, message):
    Path("config.toml").write_text(text)
    with pytest.raises(UserError, match=message):
        load_settings()


@pytest.mark.parametrize("name", ["ASTON_SEARCH__WIDHT", "ASTON_SERACH__WIDTH"])
def test_an_unknown_variable_is_an_error(monkeypatch, name):
    monkeypatch.setenv(name, "2")
    with pytest.raises(UserError, match="Did you mean search"):
        load_settings()


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("KAFKA_NAMESPACE", "KAFKA__NAMESPACE"),
        ("NAMESPACE", "KAFKA__NAMESPACE"),
        ("BROKER", "KAFKA__BROKERS"),
        ("KAFKA_BROKER", "KAFKA__BROKERS"),
        ("MODELS", "MODELS__STORE"),
    ],
)
def test_a_near_miss_is_not_passed_over(monkeypatch, name, meant):
    monkeypatch.setenv(f"ASTON_{name}", "desk")
    with pytest.raises(UserError, match=rf"Did you mean ASTON_{meant}\?"):
        load_settings()


def test_the_variables_of_others_are_left_alone(monkeypatch):
    service = ("PORT", "PORT_8765_TCP_ADDR", "SERVICE_HOST", "SERVICE_PORT_HTTP")
    for name in ("PORT", "TEST_BROKER", "IMAGE", *(f"DASHBOARD_{end}" for end in service)):
        monkeypatch.setenv(f"ASTON_{name}", "tcp://10.0.0.7:80")
    monkeypatch.setenv("ASTON_MODELS", '{"keep": 5}')
    settings = load_settings()
    assert (settings.dashboard.port, settings.models.keep) == (8765, 5)


def test_a_file_that_was_asked_for_must_exist():
    with pytest.raises(UserError, match=r"missing\.toml"):
        load_settings(Path("missing.toml"))
