"""The estimator's guesses, each on a train whose answer is plain."""

import numpy as np
import pytest

from workbench.estimation.dwells import dwell_in_cycle, levels_in_turn
from workbench.estimation.waves import smoothest_chain


def test_runs_are_counted_across_a_lost_switch():
    levels_us, counts = dwell_in_cycle(np.array([730.0] * 5 + [730 + 410] + [410] * 8), 2.0)
    assert dict(zip(counts.tolist(), levels_us, strict=True)) == pytest.approx({6: 730, 9: 410})


def test_the_smoothest_chain_skips_clutter_and_counts_losses():
    true_us = np.append(0, np.linspace(500, 700, 20).cumsum())
    sent = np.delete(np.arange(21), [6, 13, 14])
    indices, times_us = smoothest_chain(np.sort(np.append(true_us[sent], [1300.0, 5555.0])))
    assert indices.tolist() == sent.tolist()
    assert times_us.tolist() == true_us[sent].tolist()


def test_triggers_at_one_time_are_no_level_of_a_dwell():
    gaps_us = np.tile([500.0] * 6 + [0.0] * 3 + [700.0] * 5, 4)
    assert sorted(levels_in_turn(gaps_us, 2.0)) == [500, 700]
