"""Dealing samples into folds, so that a recording is never on both sides of a split."""

import logging

import numpy as np

from workbench.errors import WorkbenchError
from workbench.pulses import Ints

log = logging.getLogger(__name__)

FOLDS = 5


def deal_folds(labels: Ints, recordings: Ints, seed: int) -> Ints:
    """Each sample's fold, counted from 0. Every emitter is spread over the folds as evenly as it can be."""
    groups = _groups(labels, recordings)
    order = np.argsort(groups, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
    if len(members) < 2:
        raise WorkbenchError("One sample cannot be both taught and tested. Add more, or pass --test FILE.")
    held = np.zeros((min(FOLDS, len(members)), labels.max() + 1), np.int64)
    folds, sizes = np.empty(len(labels), np.int64), np.zeros(len(held), np.int64)
    shuffled = [members[index] for index in np.random.default_rng(seed).permutation(len(members))]
    for rows in sorted(shuffled, key=len, reverse=True):
        fold = np.lexsort((sizes, held[:, labels[rows]].sum(axis=1)))[0]
        np.add.at(held[fold], labels[rows], 1)
        folds[rows], sizes[fold] = fold, sizes[fold] + len(rows)
    return folds


def _groups(labels: Ints, recordings: Ints) -> Ints:
    """The samples that must stay together share a number.

    An emitter heard in one recording only could not be taught and tested at all, so its trains are parted.
    """
    sources = np.bincount(np.unique(np.column_stack([labels, recordings]), axis=0)[:, 0])
    lone = sources[labels] == 1
    if parted := int(np.sum((sources == 1) & (np.bincount(labels) > 1))):
        log.warning(
            f"Emitters whose samples all come from one file: {parted:,}. They are split train by train, "
            "which flatters every method. Add samples from another recording, or pass --test FILE."
        )
    return np.where(lone, recordings.max() + 1 + np.arange(len(labels)), recordings)
