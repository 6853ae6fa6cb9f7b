"""No form or button changes the wrong thing, and each change can be taken back. In a real browser."""

import pytest
from playwright.sync_api import expect

from tests.helpers import emitter, library_file
from tests.web.browsing import click, fill, follow, press

# A page that the browser kept alive reloads itself. Otherwise it may come from the cache, out of date.
CAME_BACK = "() => performance.getEntriesByType('navigation')[0].type != 'navigate'"


@pytest.fixture
def page(open_page, deployed):
    return open_page(deployed)


def modes(library, name):
    return [mode["name"] for mode in library.emitter(name).modes]


def test_a_taken_name_is_refused_and_a_mode_is_offered(page, library):
    library.edit_emitter("harbour", description="The pilots' radar.", tags=["marine"])
    page.goto("/emitter/add")
    fill(page, name="harbour", mode="long", prf="600")
    page.get_by_text("Description, source and tags").click()
    fill(page, description="Mine.", tags="x-band", source="A brochure.")
    for _ in range(2):  # Enter, pressed again, is no choice.
        page.get_by_label("Name").focus()
        press(page, "Enter")
        expect(page.locator(".field", has=page.get_by_label("Name"))).to_contain_text("That name is taken.")
        assert library.emitter("harbour").revision == 2
    click(page, "Add as a mode of harbour")
    found = library.emitter("harbour")
    assert (found.description, found.tags) == ("The pilots' radar.\nMine.", ["marine", "x-band"])
    assert found.source == "A brochure."
    assert found.modes[1] == {"name": "long", "pri": {"kind": "fixed", "prf_hz": 600, "pri_us": 1666.667}}


def test_registering_under_a_taken_name_is_refused_and_can_be_undone(page, library, site):
    stranger = site(library)["unknown"]
    for address in (f"/tracks/{stranger}", f"/recognitions/{next(library.recognitions(track=stranger)).id}"):
        page.goto(address)
        fill(page, new="airport")
        click(page, "Register")
        expect(page.get_by_role("alert")).to_have_text("That name is taken.")
        assert modes(library, "airport") == ["main"]
        click(page, "Add as a mode of airport")
        assert len(modes(library, "airport")) == 2
        click(page, "Undo")
        assert (modes(library, "airport"), library.count_samples()) == (["main"], 0)


def test_a_comma_in_a_number_is_asked_about(page, library):
    page.goto("/emitter/add")
    fill(page, name="ferry", pri="476,19", pw="1,5", rf="2,800", tolerance="0,02")
    for field, meant in (("pri", "476.19"), ("rf", "2800"), ("pw", "1.5")):
        click(page, "Add")
        assert library.count_emitters() == 2
        page.locator(f".field:has([name={field}])").get_by_role("button", name=meant, exact=True).click()
    click(page, "Add")
    pri = {"kind": "fixed", "pri_us": 476.19, "tolerance": 0.02}
    assert library.emitter("ferry").modes == [{"name": "main", "pri": pri, "rf_mhz": 2800, "pw_us": 1.5}]


def test_a_tab_that_is_out_of_date_shows_the_other_change_and_goes_on(page, library):
    library.remove_emitter("harbour")
    page.goto("/emitter?name=harbour")
    library.restore_emitter("harbour")
    library.edit_emitter("harbour", pri=840)
    click(page, "Restore")
    expect(page.get_by_role("alert")).to_contain_text("fixed 833 µs → fixed 840 µs")
    assert library.emitter("harbour").revision == 4

    click(page, "Add a mode", "link")
    library.rename_emitter("harbour", "port")
    fill(page, mode="long", pri="1600")
    click(page, "Add")
    expect(page.get_by_role("alert")).to_contain_text("harbour → port")
    assert modes(library, "port") == ["main"]
    click(page, "Add")
    assert ([each.name for each in library.emitters()], modes(library, "port")) == (
        ["airport", "port"],
        ["main", "long"],
    )

    click(page, "Edit mode long", "link")
    library.edit_emitter("port", "long", rf=3050)
    click(page, "Remove this mode")
    expect(page.get_by_role("alert")).to_contain_text("3050")
    assert modes(library, "port") == ["main", "long"]

    click(page, "Edit mode long", "link")
    library.edit_emitter("port", "long", pw=0.8)
    fill(page, pri="1650")
    click(page, "Save")
    click(page, "Save")
    assert library.emitter("port").modes[1] == {
        "name": "long", "pri": {"kind": "fixed", "pri_us": 1650}, "rf_mhz": 3050, "pw_us": 0.8
    }  # fmt: skip


def test_what_someone_else_just_answered_is_a_conflict(page, library, site):
    stranger = site(library)["unknown"]
    train = next(library.recognitions(track=stranger)).id
    others = {
        f"/recognitions/{train}": lambda: library.correct(train, "harbour"),
        f"/tracks/{stranger}": lambda: library.correct_track(stranger, "harbour"),
    }
    for address, answer in others.items():
        page.goto(address)
        answer()
        fill(page, new="ferry")
        click(page, "Register")
        expect(page.get_by_role("alert")).to_contain_text("harbour")
        assert library.count_emitters() == 2
    click(page, "Register")
    assert library.track(stranger).emitter == "ferry"


def test_a_name_and_a_description_are_saved_together_and_undone_later(page, library):
    page.goto("/emitter?name=harbour")
    click(page, "Edit details", "link")
    fill(page, name="port", description="By the lock.")
    click(page, "Save")
    assert library.emitter("port").description == "By the lock."
    library.add_emitter("later", pri=400)
    click(page, "Changes", "link")
    follow(page, page.locator("li", has_text="harbour → port").get_by_role("button"))
    assert library.emitter("harbour").description == ""
    click(page, "2. Edited", "link")
    expect(page.get_by_role("heading", level=1)).to_contain_text("port")
    click(page, "Restore this revision")
    assert library.emitter("port").revision == 4


def test_confirming_twice_takes_one_undo(page, library, site):
    harbour = site(library)["harbour"]
    train = next(library.recognitions(track=harbour)).id
    # Each leads on to another page. For one that leads to itself, Firefox has no step to go back.
    for address in (f"/recognitions/{train}", f"/tracks/{harbour}?review=true"):
        page.goto(address)
        click(page, "Confirm")
        page.go_back()
        page.wait_for_function(CAME_BACK)
        click(page, "Confirm")
        click(page, "Undo")
        expect(page.get_by_role("status")).to_contain_text("not reviewed")
        assert library.count_recognitions(unreviewed=True) == library.count_recognitions()
        assert (library.track(harbour).review, library.count_samples()) == (None, 0)


def test_two_tabs_keep_both_changes_or_say_which_replaces_which(open_page, client, radars):
    first, second = open_page(client), open_page(client)
    for tab in (first, second):
        tab.goto("/emitter/mode?id=1&mode=main")
    first.get_by_label("Order").select_option("random")
    first.get_by_label("Jitter's shape").select_option("gaussian")
    fill(first, mode="search", pw="2")
    click(first, "Save")
    fill(second, tolerance="2%", pw="3")
    click(second, "Save")
    expect(second.get_by_role("alert")).to_contain_text('replaces their mode "main" pw_us (2) with yours (3)')
    click(second, "Save")
    (mode,) = radars.emitter("airport").modes
    assert (mode["name"], mode["pw_us"]) == ("search", 3)
    assert [mode["pri"][field] for field in ("order", "jitter_shape", "tolerance")] == [
        "random",
        "gaussian",
        0.02,
    ]

    for tab in (first, second):
        tab.goto("/emitter/about?id=1")
    fill(first, tags="civil", description="Theirs.", attributes="maker: A")
    click(first, "Save")
    fill(second, tags="s-band", attributes="power: 1 MW")
    click(second, "Save")
    expect(second.get_by_role("alert")).to_contain_text("Save again to keep both.")
    click(second, "Save")
    found = radars.emitter("airport")
    assert (found.tags, found.description) == (["civil", "s-band"], "Theirs.")
    assert found.attributes == {"maker": "A", "power": "1 MW"}


def test_a_data_sheet_is_typed_in_and_its_emitter_merged_and_removed(open_page, client, radars):
    page = open_page(client)
    page.goto("/emitter/add")
    fill(page, name="dome", prf="2100, 1200, 600", pw="0.08, 0.3, 0.8", rf="9.41", tolerance="2")
    click(page, "Add")
    expect(page.get_by_role("alert")).to_contain_text("It must be a fraction")
    fill(page, tolerance="")
    click(page, "Add")
    expect(page.locator(".notice.warning").first).to_contain_text("Did you mean 9.41 GHz")
    click(page, "Edit details", "link")
    fill(page, other="harbour")
    click(page, "Merge it")
    assert modes(radars, "dome") == ["2100 Hz", "1200 Hz", "600 Hz", "main"]
    click(page, "Undo")
    click(page, "dome", "link")
    click(page, "Edit details", "link")
    fill(page, reason="A typing error.", successor="harbour")
    click(page, "Remove this emitter")
    expect(page.get_by_role("main")).to_contain_text("Removed: A typing error. Its successor is harbour.")


def test_an_import_shows_its_conflicts_and_an_undone_starter_comes_again(open_page, client, radars, tmp_path):
    radars.edit_emitter("harbour", pri=840)
    page = open_page(client)
    page.goto("/emitters/import")
    page.locator("[name=file]").set_input_files(library_file(tmp_path / "a.json", emitter("harbour", 900)))
    click(page, "Preview")
    expect(page.get_by_role("alert")).to_contain_text(
        "the library has fixed 840 µs, and the file fixed 900 µs"
    )
    page.get_by_label("Make the library what the file says").check()
    click(page, "Preview again")
    click(page, "Import")
    assert [(each.name, each.modes[0]["pri"]["pri_us"]) for each in radars.emitters()] == [("harbour", 900)]
    for _ in range(2):
        page.goto("/emitters/import")
        click(page, "Import the civil radars")
        expect(page.get_by_role("status")).to_contain_text(f"{radars.count_emitters() - 1} added")
        click(page, "Undo")
        assert radars.count_emitters() == 1
