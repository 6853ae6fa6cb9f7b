"""A second chance for a train that no one mode explains: its radar may have used another in each pass."""

import numpy as np

from workbench.pri.likelihood.catalogue import Catalogue
from workbench.pri.likelihood.matching import match
from workbench.pri.likelihood.records import MOST_PULSES, Misfit, Records
from workbench.pri.likelihood.verdicts import judge
from workbench.pulses import Ints, Train, Trains

PARTS, PART_PULSES = 8, 256
SILENCE = 50  # Median intervals. Losses alone leave no such gap.
FEWEST_PARTS = 3
AGREEING = 0.6  # Of the parts. The others may straddle a change of mode, but may name no other emitter.


def by_passes(findings: Records, catalogue: Catalogue, trains: Trains, labels: Ints) -> Records:
    """The findings, with those of a part in place of the whole's where most parts match one emitter."""
    partial = np.isin(findings["misfit"][:, 0], [Misfit.PARTIAL, Misfit.SPARSE, Misfit.SLIPS])
    cut = {row: parts for row in np.flatnonzero(partial).tolist() if (parts := _parts(trains[row]))}
    if not cut:
        return findings
    every = Trains.of(part for parts in cut.values() for part in parts)
    found, first = match(catalogue, every), 0
    matched = np.array(judge(found, every.lengths, catalogue, labels).verdicts) == "match"
    for row, parts in cut.items():
        own = first + np.flatnonzero(matched[first : first + len(parts)])
        if len(own) >= AGREEING * len(parts) and len(set(labels[found["mode"][own, 0]])) == 1:
            modes = found["mode"][own, 0]
            commonest = own[modes == np.bincount(modes).argmax()]
            findings[row] = found[commonest[0]]
            findings["explained"][row] *= (
                len(trains[row]) / len(parts) * len(commonest) / every.lengths[commonest[0]]
            )
        first += len(parts)
    return findings


def _parts(train: Train) -> list[Train]:
    """Unbroken runs of pulses, spread evenly over the train. None if it is short and has too few."""
    gaps_us = np.diff(train.toa_us)
    edges = np.concatenate([[0], np.flatnonzero(gaps_us > SILENCE * np.median(gaps_us)) + 1, [len(train)]])
    middles = ((np.arange(PARTS) + 0.5) * len(train) / PARTS).astype(np.int64)
    bursts, reach = np.searchsorted(edges, middles, "right"), PART_PULSES // 2
    if len(train) <= MOST_PULSES:
        reach = MOST_PULSES
    spans = set(
        zip(edges[bursts - 1].clip(min=middles - reach), edges[bursts].clip(max=middles + reach), strict=True)
    )
    return [train.part(slice(*span)) for span in sorted(spans)] if len(spans) >= FEWEST_PARTS else []
