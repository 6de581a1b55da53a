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


def test_a_variable_with_one_underscore_is_not_passed_over(monkeypatch):
    monkeypatch.setenv("ASTON_DASHBOARD_PORT", "tcp://10.0.0.7:8765")
    assert load_settings().dashboard.port == 8765
    monkeypatch.setenv("ASTON_KAFKA_NAMESPACE", "desk")
    with pytest.raises(UserError, match="Did you mean ASTON_KAFKA__NAMESPACE"):
        load_settings()


def test_a_file_that_was_asked_for_must_exist():
    with pytest.raises(UserError, match=r"missing\.toml"):
        load_settings(Path("missing.toml"))
