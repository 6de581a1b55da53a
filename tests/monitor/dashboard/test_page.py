"""The page in Chromium, on the real server. test_service.py has it on Kafka as well."""

import csv
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.outputs import alert, prediction, predictions, rejection, report
from tests.processes import PATIENCE
from tests.traces import HOUR, START

pytestmark = pytest.mark.browser
expect.set_options(timeout=1000 * PATIENCE)

MARKUP = "<img src=x onerror=alert(1)><script>a/../b?c#d</script>"
VIEWS = ("", "?state=finished", "case?id=open", "case?id=done", "process", "health")


def listed(page):
    return page.locator(".cases tbody a")


def test_search_sort_filter_paging_and_export(page, server):
    server.give(*(prediction(f"c{n}", activity="AB"[n % 2], hours_left=n) for n in range(1, 61)))
    page.goto(server.address)
    expect(listed(page)).to_have_text([f"c{n}" for n in range(1, 51)])
    page.get_by_role("button", name="Next").click()
    expect(listed(page)).to_have_text([f"c{n}" for n in range(51, 61)])

    page.keyboard.press("/")
    page.keyboard.type("c1")
    expect(listed(page)).to_have_count(11)
    page.get_by_label("Filter by activity").select_option("A")
    page.get_by_role("button", name="Case").click()
    expect(page.locator("th.case")).to_have_attribute("aria-sort", "ascending")
    page.get_by_role("button", name="Case").click()
    wanted = ["c18", "c16", "c14", "c12", "c10"]
    expect(listed(page)).to_have_text(wanted)

    page.reload()
    expect(listed(page)).to_have_text(wanted)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    with Path(download.value.path()).open(encoding="utf-8-sig", newline="") as file:
        assert [row["case_id"] for row in csv.DictReader(file)] == wanted

    page.get_by_label("Search").fill("nothing")
    page.get_by_role("link", name="Clear the search").click()
    expect(page.get_by_label("Search")).to_have_value("")
    expect(listed(page)).to_have_count(50)


def test_rows_stay_in_place_under_the_pointer_but_keep_updating(page, server):
    server.give(prediction("a", hours_left=1), prediction("b", hours_left=2))
    page.goto(server.address)
    listed(page).first.hover()
    place = listed(page).first.bounding_box()

    server.give(prediction("a", 2, closed=True), prediction("urgent"), alert("urgent"))
    expect(page.locator(".cases tbody tr").first).to_contain_text("Finished")
    expect(listed(page)).to_have_text(["a", "b", "urgent"])
    assert listed(page).first.bounding_box() == place

    page.mouse.move(0, 0)
    expect(listed(page)).to_have_text(["urgent", "b"])
    expect(page).to_have_title(re.compile(r"^\(1\) Worklist"))


def test_a_case_is_reached_by_keyboard_and_followed_to_its_end(page, server):
    server.give(prediction("first", hours_left=1), *predictions("second", "ABCD")[:2])
    page.goto(server.address)
    expect(listed(page)).to_have_count(2)
    for key in ("j", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("heading", level=1)).to_have_text("second")
    expect(page.locator(".timeline .what")).to_have_text(
        ["A", "B", "Now", "C", "D", "Expected finish"]
    )
    expect(page.locator(".branches text")).to_have_text(
        ["B", "C", "D", "End · 50%", "Z", "End · 13%"]
    )
    expect(page.locator(".history tbody tr")).to_have_count(2)

    page.keyboard.press("Escape")
    expect(listed(page).last).to_be_focused()
    page.go_back()
    server.give(prediction("second", 3, "D", closed=True))
    expect(page.locator(".pairs .step")).to_have_text(["B", "B", "C", "D", "D"])
    page.get_by_role("slider").press("ArrowRight")
    expect(page.locator(".pairs .step")).to_have_text(["C", "D", "D"])


def test_forecasts_and_alerts_age_with_the_clock(page, server):
    server.give(*(prediction(f"c{hours}", hours_left=hours) for hours in (10, 40, 60)))
    server.give(alert("c10"))  # due at hour 48
    shift = START + 50 * HOUR - server.board.now
    server.call(server.board.note, {"shifts": {0: shift}})
    page.goto(server.address)
    expect(page.locator("td.finish time")).to_have_text(["30 h late", "any time now", "in 10 h"])
    page.get_by_role("link", name="Later than expected").click()
    expect(listed(page)).to_have_text(["c10"])
    listed(page).click()
    expect(page.locator(".alarm")).to_contain_text("Past the deadline")


def test_markup_in_names_stays_text(page, server):
    names = {"activity": MARKUP, "path": [MARKUP, "__proto__"], "resource": MARKUP, "model": MARKUP}
    server.give(prediction(MARKUP, **names), alert(MARKUP, rule=MARKUP))
    server.give(rejection(1, MARKUP.encode(), MARKUP), report("decision", 0, MARKUP))
    page.goto(server.address)
    listed(page).click()
    page.reload()
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    for tab, where in (("Process", ".work"), ("Health", ".rejections"), ("Worklist", ".cases")):
        assert page.locator("main :is(img, script)").count() == 0
        page.get_by_role("navigation", name="Views").get_by_role("link", name=tab).click()
        expect(page.locator(where)).to_contain_text(MARKUP)


def test_every_view_fits_a_phone_and_says_what_to_do_when_empty(page, server):
    page.expected_errors = ["404"]
    page.set_viewport_size({"width": 360, "height": 700})
    for view, text in (
        ("", "aston replay"),
        ("case?id=open", "No such case"),
        ("process", "Nothing to map"),
        ("health", "aston trainer"),
    ):
        page.goto(server.address + view)
        expect(page.locator("main")).to_contain_text(text)

    names = [f"An activity with a long name, number {n}" for n in range(400)]
    server.give(*(prediction("open", n + 1, names[n], names[:80]) for n in range(400)))
    server.give(*predictions("done", names[:9], closed=True), prediction("x" * 1000), alert("open"))
    server.give(rejection(1), *(report(kind, 1) for kind in ("accuracy", "drift", "decision")))
    for view in VIEWS:
        page.goto(server.address + view)
        expect(page.locator("main table").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view


def test_the_map_has_no_boxes_that_overlap_and_leads_to_the_cases(page, server):
    for number, variant in enumerate(("ABCE", "ACBDE", "ABBDCE", "AFGE", "HE", "AFD")):
        server.give(*predictions(f"c{number}", variant, closed=variant.endswith("E")))
    page.goto(f"{server.address}process")
    expect(page.locator(".map a")).to_have_count(8)
    boxes = [box.bounding_box() for box in page.locator(".map a > rect").all()]
    assert all(
        abs(one["x"] - other["x"]) > one["width"] or abs(one["y"] - other["y"]) > one["height"]
        for place, one in enumerate(boxes)
        for other in boxes[:place]
    )
    page.locator(".map .occupied").click()
    expect(listed(page)).to_have_text(["c5"])


def test_health_shows_rejections_and_accuracy_with_drift_and_new_models_marked(page, server):
    server.give(report("accuracy", 0), report("drift", 1), report("decision", 2, "v2"))
    server.give(report("accuracy", 3, "v2", similarity=0.91), prediction("x", model="v2"))
    server.give(rejection(1), rejection(2))
    server.call(server.board.note, {"worker_lag": 7})
    page.goto(f"{server.address}health")
    expect(page.locator(".figure .value")).to_have_text([re.compile(r"\d"), "7", "2", "91%"])
    expect(page.get_by_label("Throughput over time").locator(".column")).to_have_count(1)
    marks = page.get_by_label("Live accuracy over time").locator("text.mark")
    expect(marks).to_have_text(["v1", "v2", "drift"])
    expect(page.locator(".events b")).to_have_text(["v2 was promoted", "Drift in v1"])
    expect(page.locator(".reasons")).to_have_text("invalid json 2")


def test_the_theme_follows_the_system_until_one_is_chosen(page, server):
    page.emulate_media(color_scheme="dark")
    page.goto(server.address)
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 19, 24)")
    page.get_by_label("Use the light theme").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(244, 245, 247)")


def test_signing_in_with_the_token(page, serve):
    page.expected_errors = ["401"]
    server = serve(token="sixteen-letters-or-more")
    server.give(prediction("secret"))
    page.goto(f"{server.address}case?id=secret")
    page.get_by_label("token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("That is not the token.")
    page.get_by_label("token").fill("sixteen-letters-or-more")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("secret")


def test_trouble_behind_the_page_is_shown(page, server):
    page.goto(server.address)
    for news, text in (
        ({"worker_lag": 12, "workers_stalled": True}, "No worker is answering. 12 events"),
        ({"problem": "The broker does not answer."}, "this page is stale"),
    ):
        server.call(server.board.note, news)
        expect(page.get_by_role("status")).to_contain_text(text)
