import csv
import io
import json

import pytest

from model.errors import UserError
from monitor.config.dashboard import DashboardSettings
from monitor.dashboard.access import Access
from tests.outputs import alert, at, prediction
from tests.pages import fetch

TOKEN = "sixteen-letters-or-more"
DATA = ("status", "cases", "cases.csv", "case?id=x", "process", "health", "stream")


def status_of(url, **options):
    with fetch(url, **options) as response:
        return response.status


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *((host, 200) for host in ("localhost", "LOCALHOST:9000", "127.0.0.1:1", "[::1]:8765")),
        *((host, 421) for host in ("example.com", "localhost.example.com", "[", "")),
    ],
)
def test_without_a_token_only_loopback_names_are_answered(server, host, status):
    for path in ("", "api/cases"):
        assert status_of(server.address + path, headers={"Host": host}) == status


def test_with_a_token_no_data_is_given_without_it(serve):
    server = serve(token=TOKEN)
    server.give(prediction("x"))
    right = {"Authorization": f"Bearer {TOKEN}", "Host": "monitor.example.com"}
    for path in DATA:
        url = f"{server.address}api/{path}"
        assert status_of(url) == status_of(url, headers={"Authorization": "Bearer é"}) == 401
        assert status_of(url, headers=right) == 200
    assert status_of(f"{server.address}api/cases", body={"cases": []}) == 401
    assert status_of(f"{server.address}healthz") == 200


def test_signing_in_gives_a_cookie_that_is_not_the_token(serve):
    server = serve(token=TOKEN)
    assert status_of(f"{server.address}api/session", body={"token": "wrong"}) == 401
    with fetch(f"{server.address}api/session", body={"token": TOKEN}) as response:
        cookie = response.headers["Set-Cookie"]
    assert "HttpOnly" in cookie
    assert TOKEN not in cookie
    headers = {"Cookie": cookie.split(";")[0]}
    assert status_of(f"{server.address}api/cases", headers=headers) == 200
    assert status_of(f"{serve(token=TOKEN * 2).address}api/cases", headers=headers) == 401


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"host": "0.0.0.0"}, "needs a token"),
        ({"host": "monitor.example.com"}, "needs a token"),
        ({"host": "0.0.0.0", "token": " " * 20}, "16 characters"),
        ({"token": "short"}, "16 characters"),
        ({"token": TOKEN, "token_file": "token"}, "not both"),
    ],
)
def test_unsafe_settings_are_refused(settings, message):
    with pytest.raises(UserError, match=message):
        Access(DashboardSettings(**settings))


def test_a_token_file_may_be_saved_by_any_editor(tmp_path):
    (tmp_path / "token").write_bytes(f"{TOKEN}\r\n".encode("utf-8-sig"))
    assert Access(DashboardSettings(token_file=tmp_path / "token")).is_token(TOKEN)


def test_a_port_in_use_is_named(serve, server):
    port = int(server.address.strip("/").rpartition(":")[2])
    with pytest.raises(UserError, match=f"port {port}.*--port"):
        serve(port=port)


def test_every_answer_forbids_foreign_and_inline_content(server):
    for path in ("", "static/js/app.js", "api/status", "nothing"):
        with fetch(server.address + path) as response:
            assert response.headers["Content-Security-Policy"].startswith("default-src 'none';")
            assert "unsafe" not in response.headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("path", "status", "named"),
    [
        ("cases?limit=501", 400, "limit"),
        ("cases?sort=colour", 400, "sort"),
        ("cases?offset=-1", 400, "offset"),
        ("cases?serch=x", 400, "serch"),
        ("case", 400, "id"),
        ("case?id=%FF", 404, "No such case"),
        ("health?seconds=7", 400, "seconds"),
        ("stream?events=gossip", 400, "gossip"),
    ],
)
def test_a_bad_request_is_told_what_is_wrong(server, path, status, named):
    with fetch(f"{server.address}api/{path}") as response:
        assert response.status == status
        assert named in json.load(response)["error"]


def test_no_partial_data_is_given_while_the_topics_are_read(server):
    server.board.register.loading = True
    assert status_of(f"{server.address}api/cases") == 503
    assert server.api("status")["state"] == "loading"


@pytest.mark.parametrize("case_id", ["a/b", "..", "a&run=1#x", "50% +1", " x\n\0", "😀" * 1000])
def test_any_case_id_can_be_asked_for(server, case_id):
    server.give(prediction(case_id))
    assert server.api("case", id=case_id)["case_id"] == case_id


def exported(server, query=""):
    with fetch(f"{server.address}api/cases.csv?{query}") as response:
        return list(csv.DictReader(io.StringIO(response.read().decode("utf-8-sig"), newline="")))


def test_the_export_holds_every_match_in_order(server):
    server.give(*(prediction(f"c{number}") for number in range(700)), prediction("other"))
    found = exported(server, "q=c&sort=case&order=desc")
    assert [row["case_id"] for row in found] == [f"c{number}" for number in reversed(range(700))]


def test_the_export_holds_the_whole_expected_path(server):
    server.give(prediction("x", path="BC" * 40))
    assert exported(server)[0]["expected_path"] == " > ".join("BC" * 40)


def test_a_long_path_is_cut_to_fit_a_spreadsheets_cell(server):
    server.give(*(prediction("x", n, f"{'😀' * 500} {n}") for n in range(1, 100)))
    path = exported(server)[0]["path_so_far"]
    assert len(path.encode("utf-16")) // 2 <= 32_767
    assert path.endswith(" 99")


def test_exported_text_stays_text(server):
    case_id = '=1+1,"é"\n'
    server.give(
        prediction(case_id, activity="@SUM(A1)", path=["-2", "B"]), alert(case_id, rule="+")
    )
    (row,) = exported(server)
    assert (
        row.items()
        >= {
            "case_id": f"'{case_id}",
            "last_activity": "'@SUM(A1)",
            "expected_path": "'-2 > B",
            "alerts": "'+",
            "confidence": "0.75",
            "expected_finish": at(2),
        }.items()
    )
