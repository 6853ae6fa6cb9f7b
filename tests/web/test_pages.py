"""The pages, as links and forms. What needs a browser is in test_browser.py."""

import csv
import html
import re
from xml.etree import ElementTree

import pytest

from workbench.pri.typed import typed_fields, typed_mode
from workbench.pulses import Trains

AWKWARD = '=a/../<b id=x>$\\frac$ & "q" {{ 1 }} ?#% 雷达'


def addresses(response, pattern=r'(?:href|src|data-load)="(/[^"]*)"'):
    return [html.unescape(address) for address in re.findall(pattern, response.text)]


def rows(response):
    return [int(id) for id in re.findall(r'class="row" href="/recognitions/(\d+)', response.text)]


def crawl(client):
    """Every response that can be reached from the first page, once for each path and set of parameters."""
    seen, waiting = set(), ["/"]
    while waiting:
        if (kind := re.sub(r"=[^&]*", "", address := waiting.pop())) not in seen:
            seen.add(kind)
            yield (response := client.get(address))
            waiting += addresses(response) if "html" in response.headers["content-type"] else []


def test_every_link_of_an_empty_library_works(serve, library):
    found = {response.url.path: response.status_code for response in crawl(serve(library))}
    assert set(found.values()) == {200}
    assert found.keys() >= {"/map", "/plots/library.svg", "/recognize", "/recognitions", "/model", "/api"}


def test_awkward_text_stays_text_on_every_page_and_plot(serve, radars_anywhere):
    library = radars_anywhere
    library.remove_emitter("airport")
    library.remove_emitter("harbour")
    library.add_emitter(AWKWARD, AWKWARD, pri="410,530", description=AWKWARD, tags=[AWKWARD], source=AWKWARD)
    library.confirm(library.recognize(library.simulate().trains, source=AWKWARD, site=AWKWARD)[0].id)
    paths = set()
    for response in crawl(serve(library)):
        assert response.status_code == 200, response.url
        paths.add(response.url.path)
        if response.url.path.endswith(".csv"):
            assert {row["source"] for row in csv.DictReader(response.text.splitlines())} == {f"'{AWKWARD}"}
            continue
        assert "<b id=x>" not in response.text
        if response.url.path.endswith(".svg"):
            ElementTree.fromstring(response.content)
    assert paths >= {"/emitter/mode", "/plots/mode.svg", "/plots/runs/1.svg", "/recognitions.csv"}


def test_filters_stay_in_the_address_through_every_page(serve, radars_anywhere):
    trains = Trains.from_toas([[833.0 * k + n for k in range(30)] for n in range(120)])
    radars_anywhere.recognize(trains, site="roof")
    radars_anywhere.recognize(trains, site="hill")
    client = serve(radars_anywhere)
    listed, following = [], ["/recognitions?site=roof"]
    while following:
        response = client.get(following[0])
        listed += rows(response)
        following = addresses(response, r'href="([^"]*)" data-key="l"')
    assert listed == list(range(120, 0, -1))
    (download,) = addresses(response, r'href="(/recognitions.csv[^"]*)"')
    assert [int(row["id"]) for row in csv.DictReader(client.get(download).text.splitlines())] == listed


def test_a_bad_filter_is_explained_beside_the_form(client):
    response = client.get("/recognitions?since=soon&site=roof")
    assert response.status_code == 400
    assert "is not a time" in response.text
    assert 'value="roof"' in response.text
    assert client.get("/recognitions.csv?since=soon").status_code == 400


def test_a_failed_upload_keeps_its_options_and_stores_nothing(client, radars):
    response = client.post("/recognize", files={"file": ("a.csv", "TOA\n1\n2\n")}, data={"site": "roof"})
    assert response.status_code == 400
    assert "has no unit" in response.text
    assert 'value="roof"' in response.text
    assert radars.count_runs() == 0


def test_a_review_moves_on_to_the_next_that_nobody_has_reviewed(client, radars, heard):
    radars.confirm(2)
    response = client.post("/recognitions/3", data={"action": "reject"})
    assert response.url.path == "/recognitions/1"
    response = client.post("/recognitions/1?site=roof", data={"action": "correct", "emitter": "harbour"})
    assert response.url.raw_path == b"/recognitions?site=roof"
    assert "That was the last" in response.text
    assert "That was the last" not in client.get(response.url).text


def test_a_review_of_no_known_emitter_changes_nothing(client, radars, heard):
    for emitter in ("airprot", ""):
        response = client.post("/recognitions/3", data={"action": "correct", "emitter": emitter})
        assert (response.status_code, "No emitter named" in response.text) == (400, True)
    assert radars.count_recognitions(history=True) == 3


def test_a_runs_page_shows_reviews_in_place(client, radars, heard):
    review = radars.correct(1, "harbour")
    assert rows(client.get("/runs/1")) == [review.id, 2]


def test_unknowns_can_be_recognised_again(client, radars, heard):
    radars.add_emitter("new", pri="410,530,720")
    assert "1 match" in client.post("/recognitions/rerun?verdict=unknown").text
    assert radars.count_recognitions(emitter="new") == 1


@pytest.mark.parametrize(
    "typed",
    [
        {"pri": "518..3066", "rf": "5300, 5500..5600", "pw": "1"},
        {"pri": "100,300.125,500..510", "order": "random", "tolerance": 0},
        {"pri": "700", "jitter": 0.1, "jitter_shape": "gaussian"},
        {"pri": "800,500", "steps": 12},
        {"pri": "1093,3140", "pulses": "16,3..5"},
        {"pri": "900", "depth": 0.2, "steps": 20},
    ],
)
def test_saving_a_modes_form_as_it_opened_changes_nothing(client, radars, typed):
    radars.add_emitter("x", typed_mode("main", typed).model_copy(update={"description": "Kept."}))
    form = {
        "name": "x",
        "was": "main",
        "mode": "main",
        "revision": 1,
        **typed_fields(radars.emitter_mode("x")),
    }
    assert "x: unchanged" in client.post("/emitter/mode", data=form).text


def test_an_emptied_field_is_cleared(client, radars):
    radars.edit_emitter("harbour", tolerance=0.05)
    form = {"name": "harbour", "was": "main", "revision": 2, "pri": "840", "rf": "", "tolerance": ""}
    client.post("/emitter/mode", data=form)
    assert radars.emitter("harbour").modes == [{"name": "main", "pri": {"kind": "fixed", "pri_us": 840}}]


@pytest.mark.parametrize(
    ("path", "edit"),
    [("/emitter/mode", {"was": "main", "pri": "777"}), ("/emitter/about", {"source": "777"})],
)
def test_an_edit_never_overwrites_a_later_one(client, radars, path, edit):
    radars.edit_emitter("harbour", pri=840, source="theirs")
    response = client.post(path, data={"name": "harbour", "revision": 1, **edit})
    assert (response.status_code, "changed by someone else" in response.text) == (400, True)
    assert "777" in response.text
    assert radars.emitter("harbour").revision == 2


def test_an_emitter_is_renamed_removed_and_restored(client, radars):
    client.post("/emitter/rename", data={"name": "harbour", "new": "port"})
    response = client.post("/emitter/remove?name=port")
    assert radars.count_emitters() == 1
    client.post(addresses(response, r'action="(/emitter/restore[^"]*)"')[0])
    assert [each.name for each in radars.emitters()] == ["airport", "port"]


def test_a_look_alike_is_warned_of_and_listed(client):
    assert "ambiguous with harbour" in client.post("/emitter/add", data={"name": "twin", "pri": "833"}).text
    assert ">harbour</a>" in client.get("/emitter/look-alikes?name=twin").text


def test_an_outdated_model_is_marked_and_retrained(client, radars):
    radars.train("tree", top_up=10)
    radars.add_emitter("new", pri=400)
    assert "out of date" in client.get("/models").text
    assert "out of date" not in client.post("/models/retrain?name=tree").text
    client.post("/models/use?name=tree&version=2")
    assert (radars.model().name, radars.model().version) == ("tree", 2)
    (picture,) = addresses(client.get("/model?name=tree"), r'src="(/plots[^"]*)"')
    assert "new ×" in client.get(picture).text


def test_the_models_methods_are_compared(client):
    response = client.post("/models/evaluate", data={"sweep": ""})
    assert "data:image/svg+xml;base64," in response.text
    assert "<td>pri-match</td>" in response.text


@pytest.mark.parametrize(
    "query",
    ["candidate=9", "candidate=-1", "start=5&stop=1", "start=0&stop=1e300", "stop=inf", "width=99999"],
)
def test_a_picture_that_cannot_be_drawn_is_refused(client, heard, query):
    assert client.get(f"/plots/recognitions/1/intervals.svg?{query}").is_client_error
