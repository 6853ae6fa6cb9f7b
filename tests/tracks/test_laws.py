"""The laws of the signal model, for tracks: over every family of radar, with a bearing and without."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from benchmarks import sites
from workbench.intake.windows import windows_of
from workbench.library.recognition.recordings import NoLibrary, WindowTask, answer_window
from workbench.radar.state import joined
from workbench.radar.tracker import Tracker
from workbench.scenes import Receiver, Scene
from workbench_plugins.deinterleaver import Tracks

SECONDS = 100
FAMILIES = [
    (sites.marine, (9390, 9430)),
    (sites.grouped, (2700, 2900)),
    (sites.weather, (5600, 5650)),
    (sites.agile, (5250, 5900)),
    (sites.secondary, (0, 0)),
    (sites.framed, (9, 16)),
]
every_family = pytest.mark.parametrize(
    "seed", range(len(FAMILIES)), ids=[each.__name__ for each, _ in FAMILIES]
)


def unit(seed, number=0):
    rng, (family, band) = np.random.default_rng([seed, number]), FAMILIES[seed]
    radar = sites.Radar("", aoa_deg=rng.uniform(0, 360), **family(rng, band).unit(rng, 0, SECONDS))
    return replace(radar, peak_db=-56)


def heard(seed, *radars, **receiver):
    measured = ("rf_mhz", "pw_us", "pa_db", "aoa_deg")[: 3 + seed % 2]
    error_mhz = 1e-4 if FAMILIES[seed][0] is sites.framed else 0.3
    receiver = Receiver(**{"measured": measured, "rf_error_mhz": error_mhz, "spurious": 0} | receiver)
    return Scene(radars, SECONDS, receiver, seed, sites.START_NS).recording().to_frame()


def assert_one_track_each(pulses, windows=None):
    """Nine tenths of each radar's pulses are on one track, with few of any other's, and there is no more."""
    found, senders = [], []
    for window in windows or windows_of([pulses]):
        found.append(answer_window(WindowTask(window.drop("^true_.*$"), Tracks()), NoLibrary()))
        senders += [window["true_radar"][rows] for rows in found[-1].members]
    tracks = Tracker().add(joined(*(each.signatures for each in found)))
    held = pl.concat(
        pl.DataFrame({"sender": own, "track": track}) for own, track in zip(senders, tracks, strict=True)
    )
    held, sent = (
        held.filter(pl.col("track") > 0),
        dict(pulses["true_radar"].drop_nulls().value_counts().rows()),
    )
    assert held["track"].n_unique() == len(sent)
    for _, own in held.group_by("track"):
        sender, count = own["sender"].value_counts(sort=True).row(0)
        assert count > 0.9 * max(len(own), sent[sender])


@every_family
def test_more_and_cleaner_pulses_keep_one_track(seed):
    assert_one_track_each(heard(seed, unit(seed), missing=0.25))
    assert_one_track_each(
        heard(seed, replace(unit(seed), peak_db=-48), missing=0, toa_error_us=0.01, pw_error=0.005)
    )


@every_family
def test_two_radars_together_are_the_tracks_of_both(seed):
    assert_one_track_each(heard(seed, unit(seed), unit(seed, 1)))


@every_family
def test_clutter_changes_no_track(seed):
    assert_one_track_each(heard(seed, unit(seed), spurious=0.3))


@every_family
def test_where_windows_are_cut_makes_no_difference(seed):
    pulses = heard(seed, unit(seed))
    cuts = np.sort(np.random.default_rng(seed).integers(len(pulses), size=3))
    assert_one_track_each(
        pulses, [pulses[first:stop] for first, stop in zip([0, *cuts], [*cuts, None], strict=True)]
    )


@pytest.mark.parametrize("seed", [0, 1, 4], ids=["marine", "grouped", "secondary"])
def test_a_silence_of_any_length_parts_no_track(seed):
    pulses = heard(seed, unit(seed))
    for silence_s in (3, 12, 35, 59, 61):
        start_ns = sites.START_NS + 20 * 10**9
        assert_one_track_each(
            pulses.filter(~pl.col("toa_ns").is_between(start_ns, start_ns + silence_s * 10**9))
        )


@pytest.mark.parametrize("span", [0.002, 0.02, 0.11, 0.13, 0.2, 0.25])
def test_a_hop_of_any_span_is_one_radar(span):
    pulses = heard(1, replace(unit(1), channels=1))
    triggers = (pulses["toa_ns"].diff().fill_null(0) > 400_000).cum_sum()
    hops = np.random.default_rng(0).integers(2, size=triggers[-1] + 1)[triggers]
    assert_one_track_each(pulses.with_columns(pl.col("rf_mhz") * (1 + span * hops)))
