"""Radars that a rooftop's receiver makes hard to part: weak pulses measured badly, and short passes."""

import numpy as np
import pytest
from sklearn.metrics import v_measure_score

from workbench.pri import parse_mode
from workbench.pulses import Train
from workbench_plugins.deinterleaver import Tracks


def split(*radars, modes=()):
    """Each radar is rows of TOA, and perhaps of RF, PW and bearing. Gives the truth and the numbers found."""
    rows, truth = np.hstack(radars), np.repeat(np.arange(len(radars)), [radar.shape[1] for radar in radars])
    order = rows[0].argsort()
    pulses = Train(rows[0, order], **dict(zip(("rf_mhz", "pw_us", "aoa_deg"), rows[1:, order], strict=False)))
    return truth[order], Tracks().start(lambda: modes)(pulses)


def turning(pri_us, turn_s, beam, first_s=0.0, seconds=40):
    """The times of the `beam` pulses in each pass."""
    toa_us = np.arange(0, seconds * 1e6, pri_us)
    return toa_us[(toa_us - first_s * 1e6) % (turn_s * 1e6) < beam * pri_us][None]


def boat(rng, pri_us, turn_s, first_s, rf_mhz, pw_us, aoa_deg):
    """The last third of each pass is weak, and is measured four times as badly."""
    toa_us = turning(pri_us, turn_s, 60, first_s)[0]
    errors = rng.normal(0, [0.02, 0.3, 0.03, 1.2], (len(toa_us), 4)).T * np.where(
        np.arange(len(toa_us)) % 60 < 40, 1, 4
    )
    return np.array([toa_us + errors[0], rf_mhz + errors[1], pw_us * np.exp(errors[2]), aoa_deg + errors[3]])


@pytest.mark.parametrize("seed", range(4))
def test_weak_pulses_neither_join_two_boats_nor_make_a_third(seed):
    rng = np.random.default_rng(seed)
    truth, found = split(
        boat(rng, 333.3, 2.5, 0, 9412, 0.08, 188), boat(rng, 476.2, 2.9, 0.7, 9408.6, 0.09, 191)
    )
    assert found.max() == 1
    assert v_measure_score(truth, found) > 0.8


@pytest.mark.parametrize("measured", [3, 4], ids=["no bearing", "one berth"])
def test_two_boats_of_one_type_are_not_one_radar_that_hops(measured):
    rng = np.random.default_rng(0)
    one, other = boat(rng, 704, 2.5, 0, 9410, 0.3, 40), boat(rng, 704, 2.1, 0.9, 9418, 0.3, 40)
    truth, found = split(one[:measured], other[:measured])
    assert v_measure_score(truth, found) > 0.9


def test_a_radar_that_changes_its_carrier_each_turn_is_one():
    pulses = boat(np.random.default_rng(0), 704, 2.5, 0, 9410, 0.3, 40)
    pulses[1] += 30 * (pulses[0] // 2.5e6 % 2)
    assert np.mean(split(pulses)[1] == 0) > 0.97


def test_broken_pulses_go_back_to_their_radar_without_a_bearing():
    rng = np.random.default_rng(0)
    toa_us = turning(3300, 4, 40)[0]
    whole = np.arange(len(toa_us)) % 40 < 28
    pieces_us = np.add.outer(toa_us[~whole], [0, 22, 44]).ravel()
    rows = [
        np.append(toa_us[whole], pieces_us) + rng.normal(0, 0.03, whole.sum() + len(pieces_us)),
        1290 + np.append(rng.normal(0, 0.05, whole.sum()), rng.uniform(-4, 4, len(pieces_us))),
        np.append(rng.normal(66, 0.1, whole.sum()), rng.uniform(5, 18, len(pieces_us))),
    ]
    assert np.mean(split(np.array(rows))[1] == 0) > 0.97


def test_radars_heard_in_short_passes_are_parted_by_timing_alone():
    truth, found = split(turning(3000, 4, 15), turning(3210, 4, 15, 1.3), turning(3710, 3.1, 15, 0.4))
    assert v_measure_score(truth, found) > 0.97


def test_two_chains_of_like_groups_are_parted_though_their_frames_nearly_fit():
    """Five frames of the one are nearly eight of the other."""
    rng, chains = np.random.default_rng(0), []
    for frame_us, groups_us in ((85_670, [0, 21_000]), (53_530, [300])):
        toa_us = np.add.outer(
            np.add.outer(np.arange(0, 4e7, frame_us), groups_us), 1000 * np.arange(8)
        ).ravel()
        chains.append(
            np.array([toa_us, toa_us * 0 + 0.1, toa_us * 0 + 120])
            + rng.normal(0, [[0.2], [1e-4], [0.1]], (3, len(toa_us)))
        )
    assert v_measure_score(*split(*chains)) > 0.9


def test_a_jittered_radar_takes_no_pulses_after_it_stops():
    rng, means_us = np.random.default_rng(0), (410, 610, 810)
    modes = [
        parse_mode(
            {"pri": {"kind": "jittered", "mean_us": mean, "jitter": 12 / mean, "jitter_shape": "gaussian"}}
        )
        for mean in means_us
    ]
    truth, found = split(*(rng.normal(mean, 12, (1, 400)).cumsum(axis=1) for mean in means_us), modes=modes)
    assert v_measure_score(truth, found) > 0.75
    assert np.bincount(found + 1)[1:] == pytest.approx([400] * 3, abs=30)
