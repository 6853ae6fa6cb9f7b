"""Walking vectors down the tree."""

import math

from workbench.compiled import inner
from workbench.pulses import Floats, Ints
from workbench_plugins.interval_tree.tree import END, UNMEASURED, Tree, Values

# A node's shares lean on its parent's as if by this many vectors, which tames tiny leaves.
PARENT_VOTES = 1.0


@inner
def walk(tree: Tree, vector: Values, radius: float, shares: Floats, pending: Ints) -> int:
    """Put each class's share of where the vector ends up in `shares`. `pending` is room to work in.

    Gives -1 if it reached a leaf, and otherwise the place of the value that fitted no interval.
    A value that was not measured, here or in training, fits anything, so there may be several paths.
    """
    pending[0], waiting, paths, stray, arrived = 0, 1, 0, 0, False
    while waiting:
        waiting -= 1
        node, before = pending[waiting], waiting
        first, stop = tree.first_child[node], tree.first_child[node] + tree.children[node]
        if first == stop:
            arrived = True
        else:
            stray = tree.feature[first]
            value = vector[stray] if stray < len(vector) else END
            nearest, distance = _nearest(tree, first, stop, value)
            fits = distance == 0 or distance < radius * abs(value) or math.isinf(radius)
            if fits and tree.low[nearest] != UNMEASURED and value != UNMEASURED:
                pending[waiting] = nearest
                waiting += 1
            for child in range(first if value == UNMEASURED else stop - 1, stop):
                if max(value, tree.low[child]) == UNMEASURED and min(value, tree.low[child]) != END:
                    pending[waiting] = child
                    waiting += 1
            node = node if node else nearest  # The root's shares would say nothing about this vector.
        if waiting == before:
            paths += 1
            _credit(tree, node, shares)
    for owner in range(len(shares)):
        shares[owner] /= paths
    return -1 if arrived else stray


@inner
def _nearest(tree: Tree, first: int, stop: int, value: float) -> tuple[int, float]:
    """The child whose interval is nearest to the value, and how far off it is."""
    left, right = first, stop - 1
    while left < right:
        middle = (left + right) // 2
        if tree.high[middle] < value:
            left = middle + 1
        else:
            right = middle
    if tree.low[left] <= value <= tree.high[left]:
        return left, 0.0
    if left > first and value - tree.high[left - 1] < tree.low[left] - value:
        return left - 1, value - tree.high[left - 1]
    return left, max(tree.low[left] - value, value - tree.high[left])


@inner
def _credit(tree: Tree, node: int, shares: Floats) -> None:
    """Add the shares at a node, each blended with those on the way to it."""
    weight = 1.0
    while node > 0:
        first, stop, votes = tree.tally_offsets[node], tree.tally_offsets[node + 1], PARENT_VOTES
        for row in range(first, stop):
            votes += tree.tally_counts[row]
        for row in range(first, stop):
            shares[tree.tally_classes[row]] += weight * tree.tally_counts[row] / votes
        weight *= PARENT_VOTES / votes
        node = tree.parent[node]
