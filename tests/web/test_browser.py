"""Trains, forms and keys in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.browsing import DROP, EVERY_PICTURE, chart, click, fill, follow, press
from workbench import Library


@pytest.fixture
def page(open_page, client):
    return open_page(client)


def test_the_whole_loop(page, pulse_file, tmp_path):
    def upload(name, seed):
        """A recording: the airport and a stranger, interleaved, with no column to tell them apart."""
        parts = (
            pulse_file("a.csv", "airport", seed=seed),
            pulse_file(pri="410,530,720", rf=5600, pw=3, seed=seed),
        )
        lines = [line.partition(",")[2] for part in parts for line in part.read_text().splitlines()]
        (tmp_path / name).write_text("\n".join(dict.fromkeys(lines)))
        click(page, "Upload", "link")
        page.set_input_files("[type=file]", tmp_path / name)
        click(page, "Recognise")
        page.evaluate(EVERY_PICTURE)

    page.goto("/")
    upload("monday.csv", seed=1)
    expect(page.locator("tbody tr", has_text="match")).to_contain_text("airport")
    follow(page, page.locator("tbody tr", has_text="unknown").first)

    expect(page.locator("[data-load]")).to_contain_text("staggered")
    page.get_by_label("The new emitter's name").fill("hill / top")
    click(page, "Register")
    expect(page.get_by_role("status")).to_contain_text("Registered it as hill / top")

    upload("tuesday.csv", seed=2)
    expect(page.locator("tbody tr", has_text="hill / top").last).to_contain_text("match")

    click(page, "Recognitions", "link")
    page.get_by_label("Emitter").fill("hill / top")
    page.get_by_label("Source").fill("tuesday.csv")
    click(page, "Filter")
    assert page.url.endswith("/recognitions?emitter=hill+%2F+top&source=tuesday.csv")
    expect(page.locator("tbody tr")).to_have_text([re.compile(r"match\s+hill / top.*tuesday.csv", re.S)])


def test_a_review_needs_no_mouse(page, radars, heard):
    page.goto("/recognitions")
    for key in "jjk":
        page.keyboard.press(key)
    press(page, "Enter")
    assert page.url.endswith("/recognitions/3")
    page.keyboard.type("nuncle 1")  # Once in the field, these letters are no longer commands.
    press(page, "Enter")
    press(page, "u")
    press(page, "z")
    press(page, "1")
    page.keyboard.type("ehar")
    expect(page.locator("#emitters option")).to_have_attribute("value", "harbour")
    page.keyboard.press("Escape")
    press(page, "c")
    expect(page.get_by_role("status")).to_contain_text("That was the last")
    reviews = [(each.emitter, each.review) for each in radars.recognitions()]
    assert sorted(reviews) == [("airport", "confirmed"), ("harbour", "confirmed"), ("uncle 1", "corrected")]


def test_dragging_zooms_to_the_times_under_the_pointer(page, heard):
    def window():
        return [float(page.get_attribute("#zoom", f"data-{end}")) for end in ("start", "stop")]

    page.goto("/recognitions/1")
    page.evaluate(EVERY_PICTURE)
    whole, box = window(), page.locator("#zoom img").bounding_box()
    picture = page.request.get(page.get_attribute("#zoom img", "src")).text()
    width = float(re.search(r'viewBox="0 0 ([\d.]+)', picture)[1])
    ticks = {text: float(x) for x, text in re.findall(r'middle[^"]*" x="([\d.]+)"[^>]*>(\d+)<', picture)}
    for tick, act in (("40", page.mouse.down), ("80", lambda: None)):
        page.mouse.move(box["x"] + box["width"] * ticks[tick] / width, box["y"] + 50)
        act()
    with page.expect_event("load"):
        page.mouse.up()
    assert window() == pytest.approx([40_000, 80_000], abs=500)
    press(page, "]")
    assert window() == pytest.approx([72_000, 112_000], abs=1500)
    press(page, "0")
    assert window() == whole


def test_the_preview_follows_what_is_typed(page, radars):
    page.goto("/emitter/add")
    page.get_by_label("Name").fill("weather")
    page.get_by_label("Intervals µs").fill("1093, x")
    expect(page.locator("#preview")).to_contain_text("is not a number")
    page.get_by_label("Intervals µs").fill("1093, 3140")
    page.get_by_label("Kind").select_option("dwell")
    page.get_by_label("Intervals at each level").fill("16, 4")
    expect(page.locator("#preview")).to_contain_text("dwell 1093, 3140 µs; pulses 16, 4")
    page.evaluate(EVERY_PICTURE)
    click(page, "Add")

    click(page, "Edit mode main", "link")
    page.get_by_label("Kind").select_option("staggered")
    click(page, "Save")
    assert radars.emitter("weather").modes[0]["pri"] == {"kind": "staggered", "levels_us": [1093, 3140]}


def test_a_group_and_a_scan_are_typed_previewed_and_edited(page, radars):
    page.goto("/emitter/add")
    page.get_by_label("Name").fill("beacon")
    page.get_by_label("Kind").select_option("any")
    page.get_by_label("Intervals µs").fill("300..1500")
    page.get_by_label("Or scan rpm").fill("15")
    page.get_by_label("Group").fill("pw=0.8 | pw=0.8 delay=8, 21")
    expect(page.locator("#preview")).to_contain_text("turns in 4 s; group of 2")
    page.evaluate(EVERY_PICTURE)
    click(page, "Add")

    click(page, "Edit mode main", "link")
    page.get_by_label("Scan s").fill("")
    click(page, "Save")
    (mode,) = radars.emitter("beacon").modes
    assert (mode["group"][1], "scan_s" in mode) == ({"pw_us": 0.8, "delay_us": [8, 21]}, False)


def test_a_dropped_file_is_recognised_unless_it_is_too_large(open_page, serve, radars, pulse_file):
    page = open_page(serve(radars, max_upload_mb=1))
    page.goto("/recognize")
    page.evaluate(DROP, [["large.csv", "1\n" * 600_000]])
    assert "limit is 1 MB" in page.eval_on_selector("[type=file]", "input => input.validationMessage")
    page.evaluate(DROP, [["night.csv", pulse_file().read_text()]])
    click(page, "Recognise")
    expect(page.get_by_role("status")).to_contain_text("2 match")


def test_no_page_is_wider_than_a_phone_and_its_lists_keep_time_and_rf(open_page, client, radars, heard, site):
    track = site(radars)["airport"]
    radars.rename_emitter("airport", name := "w" * 200)
    page = open_page(client, width=360)
    paths = [
        "/emitters",
        f"/emitter?name={name}",
        "/emitter/add",
        "/emitters/import",
        "/recognize",
        "/runs/3",
        "/",
    ]
    paths += [
        "/recognitions",
        "/recognitions/1?start=0&stop=9000",
        f"/tracks/{track}",
        "/models",
        "/changes",
        "/api",
    ]
    for path in paths:
        page.goto(path)
        if page.locator(".chart").count():
            chart(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
        if path in ("/", "/recognitions"):
            expect(page.locator("tbody tr", has_text="harbour").first).to_contain_text(
                re.compile(r"(?=.*12-01 02:0)(?=.*9[34]\d\d\.\d)", re.S), use_inner_text=True
            )


def test_the_marks_of_the_map_are_links_that_follow_a_zoom(page, radars):
    radars.add_emitter("<b>ferry</b>", pri=2000)
    page.goto("/map")
    links = chart(page).get_by_role("link", name=", main")
    expect(links).to_have_count(3)
    harbour = links.and_(page.get_by_label("harbour")).bounding_box()
    page.mouse.move(x := harbour["x"] + 7, y := harbour["y"] + 7)
    expect(page.locator(".hovertext")).to_contain_text("harbour")
    with page.expect_response("**/charts/library*start=*"):
        page.mouse.down()
        page.mouse.move(x + 600, y + 2, steps=4)
        page.mouse.up()
    expect(chart(page).get_by_role("link", name="ferry")).to_have_count(0)
    page.reload()
    chart(page).get_by_role("link", name="<b>ferry</b>, main").focus()
    press(page, "Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("<b>ferry</b>")


def test_an_empty_library_offers_the_civil_radars(open_page, serve, tmp_path):
    with Library.open(tmp_path / "empty.db") as library:
        page = open_page(serve(library))
        page.goto("/")
        click(page, "Start with the civil radars")
        expect(page.locator("tbody tr")).to_have_count(library.count_emitters())
        assert library.count_emitters() > 10


def test_going_back_in_a_review_keeps_the_place(page, radars, pulse_file):
    radars.recognize(pulse_file("six.csv", "harbour", count=6))
    page.goto("/runs/1")
    for key in "rcckj":
        press(page, key)
    assert "/recognitions/3?" in page.url
    for key in "kkcj":  # The first is confirmed again, and the third is skipped.
        press(page, key)
    for _ in range(4):
        expect(page.get_by_role("main")).not_to_contain_text("That was the last")
        press(page, "c")
    expect(page.get_by_role("status")).to_contain_text("That was the last")
    assert radars.count_recognitions(unreviewed=True) == 0


def test_a_refused_page_zooms_and_named_trains_are_recognised_again(page, radars, heard):
    page.goto("/recognitions/3")
    fill(page, new="harbour")
    click(page, "Register")
    click(page, "Zoom in")
    expect(page.get_by_role("button", name="Zoom out")).to_be_visible()
    radars.edit_emitter("harbour", pri=400)
    page.goto("/emitter/add")
    fill(page, name="ferry", pri="833", rf="9410")
    click(page, "Add")
    click(page, "Recognise named ones again too")
    expect(page.get_by_role("status")).to_contain_text("1 now ferry, 2 unchanged")


def test_an_upload_starts_from_the_commands_columns_and_takes_the_later_unit(page, radars):
    rows = "".join(f"{k * 833 // 10**4 / 100},{k * 833},9410\n" for k in range(80))
    page.goto("/recognize")
    page.evaluate(DROP, [["a.csv", "Time,TOA,RF\n" + rows]])
    page.get_by_text("Tables: units").click()
    fill(page, unit="toa=s")
    click(page, "Recognise")
    assert [page.get_by_label(f"What {name} holds").input_value() for name in ("Time", "TOA")] == ["-", "toa"]
    page.get_by_label("The unit of TOA").select_option("us")
    page.get_by_label("The unit of RF").select_option("GHz")
    page.locator("[name=unit]").press_sequentially("rf=MHz")
    click(page, "Recognise")
    expect(page.get_by_role("main")).to_contain_text('Read as: toa from "TOA" in us; rf from "RF" in mhz.')
    assert [each.emitter for each in radars.recognitions()] == ["harbour"]


@pytest.mark.parametrize(
    ("sent", "other"), [("a.sigmf-meta", "a.sigmf-data"), ("a.sigmf-data", "a.sigmf-meta")]
)
def test_half_of_a_sigmf_recording_asks_for_the_other(page, sent, other):
    page.goto("/recognize")
    page.evaluate(DROP, [[sent, '{"global": {"core:datatype": "ci8", "core:sample_rate": 1e6}}']])
    click(page, "Recognise")
    expect(page.get_by_role("alert")).to_contain_text(f"Upload it again together with {other}")


def test_no_comparison_is_said_to_be_on_samples_that_there_are_not(page):
    page.goto("/models")
    page.get_by_label("Test on").select_option("samples")
    click(page, "Compare")
    expect(page.get_by_role("alert")).to_contain_text("no samples to hold out")
