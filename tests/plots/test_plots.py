from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.helpers import RADARS, heard, new_library, register
from workbench import plots
from workbench.library.plotting.views import RecordingView
from workbench.plots.chart import placed_labels
from workbench.plots.recording import recording_chart
from workbench.pri import Noise
from workbench.pulses import Train, Trains


@pytest.fixture
def radars(run):
    with new_library("workbench.db") as library:
        register(library)
        library.simulate(noise=Noise(150, 0.1, 0.1, 0.5)).write("night.csv", labels=False)
        library.recognize("night.csv")
        yield library


def words_in(path):
    return " | ".join("".join(each.itertext()) for each in ElementTree.parse(path).iterfind(".//{*}text"))


@pytest.mark.usefixtures("radars")
@pytest.mark.parametrize(
    ("commands", "words"),
    [
        (["plot train night.csv --out"], ["Interval (µs)", "explained", "missing", "spurious"]),
        (["plot train night.csv --emitter weather --panel fold --out"], ["Time in frame (µs)"]),
        (["plot recognition 1 --window 10..40 --out"], ["airport", "Time (ms)"]),
        (["plot recording night.csv --out"], ["Time from the first pulse"]),
        (["plot emitter weather --out"], ["weather", "Interval (µs)"]),
        (["plot library --out"], ["PRI (µs)", *RADARS]),
        (["train tree", "plot model tree --out"], ["tree, version 1", "harbour", "a mixed leaf"]),
        (["train tree", "recognize night.csv --model tree", "plot answer 4 --out"], ["this train's path"]),
        (["train few --classifier local-learning", "model show few --plot"], ["feature 0"]),
        (["evaluate --pair pri-match --tests 5 --plot"], list(RADARS)),
        (
            ["evaluate --pair pri-match --tests 5 --sweep missing=0,0.5 --plot"],
            ["pri-match", "issing", "95% interval"],
        ),
        (["evaluate svm --tests 5 --samples 9 --sweep kernel=flat,gaussian --plot"], ["gaussian", "Matched"]),
        (["evaluate pri-match --tests 5 --strangers 0.3 --curve"], ["Strangers refused", "pri-match"]),
        (["evaluate --deinterleaver tracks --seconds 0.3 --scan 0 --plot"], ["V-measure", "tracks"]),
        (
            ["evaluate --deinterleaver tracks --seconds 0.3 --scan 0 --sweep radars=1,2 --plot"],
            ["Radars in a"],
        ),
    ],
)
def test_each_plot_says_what_it_shows(run, commands, words):
    *before, last = commands
    for command in before:
        run(command)
    run(last, "picture.svg")
    assert [each for each in words if each not in words_in("picture.svg")] == []


def test_a_train_with_no_file_is_titled_by_its_name(radars):
    view = radars.train_view([833.0 * k for k in range(40)], emitter="harbour")
    assert view.title == "Train 0 as harbour (main)"


@pytest.mark.usefixtures("radars")
def test_the_name_decides_the_format(run):
    run("plot library")
    assert Path("library.png").read_bytes().startswith(b"\x89PNG")
    run("plot library --out map.pdf")
    assert Path("map.pdf").read_bytes().startswith(b"%PDF")
    assert ".png, .svg or .pdf" in run("plot library --out map.jpg", status=2).output


def test_matrices_share_their_emitters_and_their_titles_count_their_cells(radars):
    for number in range(20):
        radars.add_emitter(f"fixed {number}", pri=200 * 1.04**number)
    results = radars.evaluate(["pri-match", "statistics:svm"], pulses=12, samples=10, tests=10)
    *panels, bar = plots.confusion_plot(results).figure().axes
    assert len({tuple(label.get_text() for label in axes.get_yticklabels()) for axes in panels}) == 1
    assert "Share" in bar.get_ylabel()
    for axes, result in zip(panels, results, strict=True):
        assert axes.collections[0].get_array().sum(axis=1).tolist() == pytest.approx([1] * 16)
        _, _, counts = result.confusion_matrix()
        assert f"{counts.trace() / counts.sum():.1%} matched" in axes.get_title("left")


def test_the_fold_marks_each_pulse_for_what_it_is(radars):
    sent_us = np.arange(100) * 833.0
    toa_us = np.sort(np.append(np.delete(sent_us, [20, 50, 51]), [10_100, 70_300]))
    view = radars.train_view(toa_us, emitter="harbour")
    (axes,) = plots.train_panel(view, "fold").figure().axes
    assert sorted(len(line.get_xdata()) for line in axes.lines if len(line.get_xdata())) == [2, 3, 97]


def test_a_million_pulses_make_a_small_picture(radars):
    trains = radars.simulate(["airport"], noise=Noise(1_000_000, 0.2, 0.2, 1)).trains
    assert len(plots.train_plot(radars.train_view(trains, emitter="airport")).render("svg")) < 3e6


@pytest.mark.parametrize("trains", [Trains.of([Train(np.zeros(1))]), heard("harbour")], ids=["one", "many"])
def test_any_train_can_be_drawn_at_a_phones_width(radars, trains):
    assert plots.train_plot(radars.train_view(trains)).sized(340).render().startswith(b"\x89PNG")


def test_an_emitters_plot_shows_its_scan_its_group_and_any_timing(run):
    run(
        "emitter add a --kind any --pri 300..1500 --scan 4.8 --group", "pw=1 | any | delay=120 offset=-30, 30"
    )
    run("plot emitter a --out a.svg")
    shown = words_in("a.svg")
    assert all(text in shown for text in ("main (any, turns in 4.8 s)", "In the group (µs)", "Any timing"))


def recording_of(radars, names):
    """Each radar sends every 1,000 µs, and only the times are measured."""
    radars = np.asarray(radars, np.int64)
    return RecordingView(
        "", Train(np.arange(len(radars)) * 1000.0 / max(names, 1)), radars, [*map(str, range(names))]
    )


def test_a_recording_of_times_alone_shows_each_radars_intervals():
    _, intervals = recording_chart(recording_of([0, 1] * 20, 2), 1e3, "ms").panels
    assert [each.y[1:].tolist() for each in intervals.dots] == [[1000] * 19] * 2


@pytest.mark.parametrize(("count", "last"), [(41, "40"), (45, "5 smaller radars")])
def test_the_smallest_radars_of_a_crowded_recording_share_a_row(count, last):
    rows = recording_chart(recording_of([*range(count)] * 3, count), 1e3, "ms").panels[0].y.rows
    assert (len(rows), rows[-1]) == (41, last)


@pytest.mark.parametrize(
    ("plot", "words"),
    [
        (lambda: plots.library_plot([]), "The library has no modes."),
        (lambda: plots.on_air_plot([]), "No radar with a date was heard."),
        (lambda: plots.recording_plot(recording_of([], 0)), "Time from the first pulse"),
    ],
    ids=["library", "on the air", "recording"],
)
def test_a_chart_of_nothing_is_still_drawn(plot, words):
    assert words in plot().render("svg").decode()


def test_each_label_is_written_once_and_covers_no_other():
    pixels = np.array([(0, 0), (8, 0), (16, 0), (300, 0), (600, 0)], float)
    placed = placed_labels(pixels, ["first", "second", "third", "first", "far"])
    assert placed == {0: ("first", True), 1: ("second", False), 4: ("far", True)}
