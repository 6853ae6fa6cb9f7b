"""Estimating modes with no library, learning them from samples, discovering radars, and finding clashes.

python -m benchmarks.estimation [--full]
"""

import argparse
from collections.abc import Sequence

import numpy as np
from sklearn.cluster import HDBSCAN, MeanShift

from benchmarks.cases import SCENARIOS, balanced_cases, cases_of, random_cases, random_modes
from benchmarks.measuring import timed
from workbench import matching
from workbench.estimation import estimate
from workbench.learning import estimate_modes
from workbench.learning.discovery import group_trains
from workbench.pri import Mode
from workbench.pri.ambiguity import clashes
from workbench.pri.simulation import simulate
from workbench.pulses import Floats, Ints, Trains

PAPER = SCENARIOS["paper"]
PEER_TRAINS = 40


def named_by_pri_match(modes: Sequence[Mode], trains: Trains) -> Ints:
    """The mode that each train matches, or -1."""
    catalogue = matching.catalogue_of(modes)
    findings = matching.match(catalogue, trains)
    verdicts = matching.judge(findings, trains, catalogue).verdicts
    return np.where(np.array(verdicts) == "match", findings["mode"][:, 0], -1)


def mean_shift_interval(toa_us: Floats) -> float:
    """The peer: the mean of the intervals in scikit-learn's fuller mean-shift clusters. It names no kind."""
    intervals_us = np.diff(toa_us)
    labels = (
        MeanShift(bandwidth=0.03 * np.median(intervals_us), bin_seeding=True)
        .fit(intervals_us[:, None])
        .labels_
    )
    sizes = np.bincount(labels)
    return float(intervals_us[sizes[labels] > sizes.max() / 3].mean())


def histogram_groups(trains: Trains) -> list[Ints]:
    """The peer: scikit-learn's HDBSCAN on the square roots of interval histograms."""
    edges_us = np.geomspace(50, 15_000, 501)
    counts = [np.histogram(np.diff(train.toa_us), edges_us)[0] / len(train) for train in trains]
    labels = HDBSCAN(copy=True).fit(np.sqrt(counts)).labels_
    return [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]


def single_trains(count: int) -> None:
    modes = random_modes(200)
    for name, noise in SCENARIOS.items():
        trains, truth = random_cases(modes, count, noise)
        means_us = np.array([np.mean(modes[index].pri.pattern().cycle_us) for index in truth])
        results, seconds = timed(estimate, trains)
        kinds = [one.mode and one.mode.pri.kind for one in results] == np.array(
            [modes[i].pri.kind for i in truth]
        )
        close = np.abs(np.array([one.mean_interval_us for one in results], float) / means_us - 1) < 0.01
        peer_us, peer_seconds = timed(
            list, (mean_shift_interval(trains[i].toa_us) for i in range(PEER_TRAINS))
        )
        print(
            f"estimate, {name}: kind and mean right for {np.mean(kinds & close):.1%} of {count}; "
            f"{1e3 * seconds / count:.1f} ms a train, {peer_seconds / PEER_TRAINS * count / seconds:.0f} "
            f"times as fast as mean shift, whose mean is right for "
            f"{np.mean(np.abs(peer_us / means_us[:PEER_TRAINS] - 1) < 0.01):.0%} of {PEER_TRAINS}"
        )
    rng = np.random.default_rng(0)
    noise_only = Trains.from_toas(
        rng.uniform(0, 1e5, size) for size in np.geomspace(10, 300, count).astype(int)
    )
    print(f"estimate, noise: a mode for {sum(bool(one.mode) for one in estimate(noise_only))} of {count}")


def samples(types: int) -> None:
    modes = random_modes(types)
    for name in ("paper", "short"):
        learned, seconds = timed(
            list, map(estimate_modes, [simulate(m, 100, SCENARIOS[name]) for m in modes])
        )
        owners = np.array([index for index, own in enumerate(learned) for _ in own] + [-1])
        trains, truth = balanced_cases(modes, 20, SCENARIOS[name], seed=1)
        right = owners[named_by_pri_match([mode for own in learned for mode in own], trains)] == truth
        print(
            f"modes from 100 samples, {name}: "
            f"one mode for {sum(len(own) == 1 for own in learned)} of {types} types; "
            f"{right.mean():.1%} of fresh trains match, against "
            f"{np.mean(named_by_pri_match(modes, trains) == truth):.1%} under the true modes; "
            f"{1e3 * seconds / types:.0f} ms a type"
        )


def is_each_found(groups: list[Ints], truth: Ints, wanted: Sequence[int]) -> bool:
    """Whether there is exactly one group for each wanted type, at least 95% pure."""
    counts = [np.bincount(truth[members]) for members in groups]
    pure = all(count.max() >= 0.95 * count.sum() for count in counts)
    return pure and sorted(count.argmax() for count in counts) == list(wanted)


def discovery(seeds: int) -> None:
    found, peer_found, matched = 0, 0, []
    for seed in range(seeds):
        modes, strangers = random_modes(205, seed), range(200, 205)
        trains, truth = cases_of(modes, np.append(np.repeat(strangers, 30), [3, 77, 150]), PAPER, seed)
        groups = group_trains(trains)
        found += is_each_found([group.members for group in groups], truth, strangers)
        peer_found += is_each_found(histogram_groups(trains), truth, strangers)
        owners = np.array(
            [*range(200), *(np.bincount(truth[group.members]).argmax() for group in groups), -1]
        )
        fresh = cases_of(modes, np.repeat(strangers, 30), PAPER, seed + seeds)
        named = named_by_pri_match(modes[:200] + [group.mode for group in groups], fresh.trains)
        matched.append(np.mean(owners[named] == fresh.truth))
    print(
        f"discovery: exactly 5 pure groups for {found} of {seeds} seeds (HDBSCAN: {peer_found}); "
        f"{np.mean(matched):.1%} of fresh trains match, {min(matched):.1%} at worst"
    )


def discovery_at_scale(types: int, count: int) -> None:
    trains, truth = random_cases(random_modes(types, rf_pw=True), count, PAPER)
    groups, seconds = timed(group_trains, trains)
    counts = [np.bincount(truth[group.members]) for group in groups]
    print(
        f"discovery, {count:,} trains of {types} types with RF and PW: {len(groups)} groups, "
        f"{sum(map(max, counts)) / count:.1%} of trains in a group of their type; {seconds:.1f} s"
    )


def ambiguities(count: int) -> None:
    pairs, seconds = timed(clashes, random_modes(count, rf_pw=True))
    print(f"clashes among {count:,} modes: {len(pairs)} pairs in {seconds:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true", help="run the large sizes, which take some minutes")
    full = parser.parse_args().full
    group_trains(balanced_cases(random_modes(12), 3, SCENARIOS["short"]).trains)  # Compiles.
    single_trains(2000 if full else 300)
    samples(200 if full else 40)
    discovery(100 if full else 10)
    discovery_at_scale(*(500, 30_000) if full else (50, 3000))
    ambiguities(10_000 if full else 2000)


if __name__ == "__main__":
    main()
