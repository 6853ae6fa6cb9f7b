"""The kernels' short cuts, each against its slow and obvious form."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.pri.likelihood.evidence import quick_decay, quick_log
from workbench.pri.likelihood.excerpt import take_excerpt
from workbench.pri.likelihood.pairs import NEIGHBOURS, cell_of, count_bits, index_word, support_at
from workbench.pri.likelihood.records import REACH, new_scratch


def excerpt_of(toa_us):
    scratch = new_scratch()
    excerpt, pairs = (np.asarray(record).view(np.recarray)[()] for record in scratch[:2])
    take_excerpt(excerpt, np.sort(toa_us), 100.0, 1.0)
    return excerpt, pairs


@given(st.floats(1e-300, 1e300))
def test_quick_log_is_the_log(value):
    assert quick_log(value) == pytest.approx(math.log(value), abs=2e-6)


@given(st.floats(0, 1))
def test_quick_decay_is_the_exponential(value):
    assert quick_decay(value) == pytest.approx(math.exp(-value), rel=1e-3)


@given(st.integers(0, 2**63 - 1))
def test_bits_are_counted(bits):
    assert count_bits(bits) & 0xFF == bits.bit_count()


@pytest.mark.parametrize("seed", range(5))
def test_support_counts_each_pulses_neighbours(seed):
    rng = np.random.default_rng(seed)
    excerpt, pairs = excerpt_of(np.append(rng.choice(60, 45, replace=False) * 500.0, rng.uniform(0, 3e4, 15)))
    toa_us = excerpt.toa_us[: excerpt.count]
    windows = np.array([[(cell_of(500 * k - 9) - 1, cell_of(500 * k + 9)) for k in range(1, REACH + 1)]])
    index_word(pairs, excerpt, 0)

    def neighbours(pulse):
        sides = toa_us[max(pulse - NEIGHBOURS, 0) : pulse], toa_us[pulse + 1 : pulse + 1 + NEIGHBOURS]
        return sum(
            sum(low < cell_of(abs(other - toa_us[pulse])) <= high for other in side) % 2
            for side in sides
            for low, high in windows[0]
        )

    plain = [sum((neighbours(pulse) >= n) << pulse for pulse in range(len(toa_us))) for n in (2, 3, 4, 5)]
    assert list(support_at(pairs, 0, windows, 0, (0, 0, 0))) == plain
    assert plain[-1]


def test_echoes_are_dropped_and_blind_gaps_marked():
    once_us = np.append(np.arange(40), np.arange(1000, 1040)) * 500.0
    excerpt, _ = excerpt_of(np.append(once_us, once_us[::2] + 1.5))
    assert excerpt.toa_us[: excerpt.count].tolist() == once_us.tolist()
    assert excerpt.stretch[: excerpt.count].tolist() == [0] * 40 + [1] * 40
    assert excerpt.rate == pytest.approx(1 / 500, rel=0.02)
