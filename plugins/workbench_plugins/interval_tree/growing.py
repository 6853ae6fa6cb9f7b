"""Growing the tree a level at a time, so that each level costs one sort and one compiled pass."""

import numpy as np

from workbench.plugin import Vectors
from workbench.pulses import Ints, offsets_of
from workbench_plugins.interval_tree.cutting import MIXED, Rules, cut
from workbench_plugins.interval_tree.tree import END, UNMEASURED, Tree, Values


def grow(vectors: Vectors, classes: Ints, rules: Rules, skip_uncut: bool) -> Tree:
    """The tree of these float32 vectors. With `skip_uncut`, a feature that cuts nothing makes no node."""
    class_count, lengths = int(classes.max(initial=0)) + 1, vectors.lengths
    samples = np.flatnonzero(lengths)
    nodes, node_count = np.zeros(len(samples), np.int64), 1
    levels = [(np.array([-1]), np.array([-1]), np.float32([END]), np.float32([UNMEASURED]))]
    tallies = [np.unique(classes[samples], return_counts=True)]
    for feature in range(lengths.max(initial=0) + 1):
        if not len(samples):
            break
        values = _feature(vectors, samples, feature < lengths[samples], feature)
        order = np.argsort(nodes << 32 | _ordinal(values))
        samples, nodes, values = samples[order], nodes[order], values[order]
        members = classes[samples]
        starts, owners = cut(nodes, values.astype(np.float64), members, class_count, rules)
        sizes, parents = np.diff(starts, append=len(samples)), nodes[starts]

        alone = (np.diff(parents, prepend=-1) != 0) & (np.diff(parents, append=-1) != 0)
        new = ~(alone & skip_uncut & (parents > 0))
        nodes = np.repeat(np.where(new, node_count + np.cumsum(new) - 1, parents), sizes)
        node_count += new.sum()
        low, high = values[starts], values[starts + sizes - 1]
        levels.append((parents[new], np.full(new.sum(), feature), low[new], high[new]))
        tallies.append(np.unique((nodes * class_count + members)[np.repeat(new, sizes)], return_counts=True))

        unsettled = np.repeat((owners == MIXED) & (low != END), sizes)
        samples, nodes = samples[unsettled], nodes[unsettled]
    return _assemble(*map(np.concatenate, (*zip(*levels), *zip(*tallies))), class_count)


def _feature(vectors: Vectors, samples: Ints, present: Ints, feature: int) -> Values:
    values = vectors.values.take(vectors.offsets[samples] + feature, mode="clip") + 0  # −0 becomes 0.
    return np.where(present, np.where(np.isnan(values), UNMEASURED, values), END)


def _ordinal(values: Values) -> Ints:
    """Whole numbers of 32 bits in the order of the values. One sort of packed keys beats a lexsort."""
    bits = values.view(np.int32)
    return (bits ^ (bits >> 31 & 0x7FFFFFFF)).astype(np.int64) + 2**31


def _assemble(parent, feature, low, high, keys, counts, class_count: int) -> Tree:
    first_child = np.zeros(len(parent), np.int32)
    eldest = np.flatnonzero(np.diff(parent)) + 1
    first_child[parent[eldest]] = eldest
    tally_nodes, tally_classes = np.divmod(keys, class_count)
    return Tree(
        parent.astype(np.int32),
        feature.astype(np.int32),
        low,
        high,
        first_child,
        np.bincount(parent[1:], minlength=len(parent)).astype(np.int32),
        offsets_of(np.bincount(tally_nodes, minlength=len(parent))).astype(np.int32),
        tally_classes.astype(np.int32),
        counts.astype(np.int32),
    )
