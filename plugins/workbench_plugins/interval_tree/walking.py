"""Walking vectors down the tree."""

import math

from workbench.compiled import kernel
from workbench.pulses import Floats, Ints
from workbench_plugins.interval_tree.tree import END, UNMEASURED, Tree

PARENT_VOTES = (
    1.0  # A node's shares lean on its parent's as if by this many vectors, which tames tiny leaves.
)


@kernel
def walk(tree: Tree, vector: Floats, radius: float, shares: Floats, pending: Ints) -> int:
    """Add each class's share of where the vector ends up to `shares`.

    Gives -1 if it reached a leaf, and otherwise the place of the value that fitted no interval.
    A value that was not measured, here or in training, fits anything, so there may be several paths.
    """
    pending[0], waiting, stray, arrived = 0, 1, 0, False
    while waiting:
        waiting -= 1
        node = pending[waiting]
        first, stop = tree.first_child[node], tree.first_child[node] + tree.children[node]
        if first == stop:
            arrived = True
            _credit(tree, node, shares)
            continue
        place, before = tree.feature[first], waiting
        value = vector[place] if place < len(vector) else END
        nearest, distance = _nearest(tree, first, stop, value)
        if distance == 0 or distance < radius * abs(value):
            pending[waiting] = nearest
            waiting += 1
        for child in range(first if math.isnan(value) else stop - 1, stop):
            if (
                value != END
                and tree.low[child] != END
                and (math.isnan(value) or tree.low[child] == UNMEASURED)
            ):
                pending[waiting] = child
                waiting += 1
        if waiting == before:
            stray = place
            _credit(tree, node if node else nearest, shares)
    return -1 if arrived else stray


@kernel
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


@kernel
def _credit(tree: Tree, node: int, shares: Floats) -> None:
    weight = 1.0
    while node > 0:
        first, stop, votes = tree.tally_offsets[node], tree.tally_offsets[node + 1], PARENT_VOTES
        for row in range(first, stop):
            votes += tree.tally_counts[row]
        for row in range(first, stop):
            shares[tree.tally_classes[row]] += weight * tree.tally_counts[row] / votes
        weight *= PARENT_VOTES / votes
        node = tree.parent[node]
