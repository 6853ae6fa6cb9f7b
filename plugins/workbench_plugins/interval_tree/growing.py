"""Growing the tree a level at a time, so that each level costs one sort and one compiled pass."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.plugin import Vectors
from workbench.pulses import Ints, offsets_of
from workbench_plugins.interval_tree.cutting import MIXED, Rules, cut
from workbench_plugins.interval_tree.tree import END, UNMEASURED, Tree, ordinal


class _Level(NamedTuple):
    """New nodes, as in `Tree`. A tally's key is its node × the number of classes + its class."""

    parent: Ints
    feature: Ints
    low: NDArray[Any]
    high: NDArray[Any]
    tally_keys: Ints
    tally_counts: Ints


def grow(vectors: Vectors, classes: Ints, rules: Rules) -> Tree:
    """The tree of vectors that hold `as_values`. Empty ones are left out."""
    class_count, lengths = int(classes.max(initial=0)) + 1, vectors.lengths
    samples = np.flatnonzero(lengths)
    nodes, node_count, feature = np.zeros(len(samples), np.int64), 1, 0
    nothing, tally = np.array([-1]), np.unique(classes[samples], return_counts=True)
    levels = [_Level(nothing, nothing, np.array([END]), np.array([UNMEASURED]), *tally)]
    while len(samples):
        values = vectors.values.take(vectors.offsets[samples] + feature, mode="clip")
        values[lengths[samples] <= feature] = END
        order = np.argsort(nodes << 32 | ordinal(values))
        samples, nodes, values = samples[order], nodes[order], values[order]
        members = classes[samples]
        starts, owners = cut(nodes, values.astype(np.float64), members, class_count, rules)
        sizes, parents = np.diff(starts, append=len(samples)), nodes[starts]
        low, high = values[starts], values[starts + sizes - 1]

        new = _worth_a_node(parents, rules)
        nodes = np.repeat(np.where(new, node_count + np.cumsum(new) - 1, parents), sizes)
        tally = np.unique((nodes * class_count + members)[np.repeat(new, sizes)], return_counts=True)
        levels.append(_Level(parents[new], np.full(new.sum(), feature), low[new], high[new], *tally))

        several = np.minimum.reduceat(members, starts) < np.maximum.reduceat(members, starts)
        unsettled = np.repeat((owners == MIXED) & several & (low != END), sizes)
        samples, nodes = samples[unsettled], nodes[unsettled]
        node_count, feature = node_count + new.sum(), feature + 1
    return _assemble(_Level(*map(np.concatenate, zip(*levels, strict=True))), class_count)


def _worth_a_node(parents: Ints, rules: Rules) -> NDArray[np.bool_]:
    """Without a radius every value fits an only child, so its samples just go on to the next feature."""
    only_child = (np.diff(parents, prepend=-1) != 0) & (np.diff(parents, append=-1) != 0)
    skipped: NDArray[np.bool_] = only_child & (parents > 0) & np.isinf(rules.radius)
    return ~skipped


def _assemble(nodes: _Level, class_count: int) -> Tree:
    count, eldest = len(nodes.parent), np.flatnonzero(np.diff(nodes.parent)) + 1
    first_child = np.zeros(count, np.int32)
    first_child[nodes.parent[eldest]] = eldest
    tally_nodes, tally_classes = np.divmod(nodes.tally_keys, class_count)
    return Tree(
        parent=nodes.parent.astype(np.int32),
        feature=nodes.feature.astype(np.int32),
        low=nodes.low.astype(np.float32),
        high=nodes.high.astype(np.float32),
        first_child=first_child,
        children=np.bincount(nodes.parent[1:], minlength=count).astype(np.int32),
        tally_offsets=offsets_of(np.bincount(tally_nodes, minlength=count)).astype(np.int32),
        tally_classes=tally_classes.astype(np.int32),
        tally_counts=nodes.tally_counts.astype(np.int32),
    )
