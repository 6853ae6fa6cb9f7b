"""A grown tree as plain arrays, and as text."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from workbench.plugin import State
from workbench.pulses import Floats, Ints

Values = NDArray[np.float32]
Indices = NDArray[np.int32]

END = -np.inf
"""The value after a vector's last. The paper's −1 could be a real value of another extractor."""
UNMEASURED = np.inf
"""Stands for NaN, so that it can be sorted and compared."""

MOST_LINES = 400  # A few screens. A large library's tree has a hundred thousand nodes.
MOST_NAMES = 3


class Tree(NamedTuple):
    """One entry for each node. Node 0 is the root, and a node's children are consecutive and ascend."""

    parent: Indices
    """-1 for the root."""
    feature: Indices
    """The place in the vector, from 0, of the value that leads from the parent to this node."""
    low: Values
    """With `high`, the range of that value in training. Both may be END, or both UNMEASURED."""
    high: Values
    first_child: Indices
    children: Indices
    """How many. A leaf has none."""
    tally_offsets: Indices
    """Node i's training vectors are counted in rows `tally_offsets[i]` to `tally_offsets[i + 1]` below."""
    tally_classes: Indices
    """Indices into the state's `labels`."""
    tally_counts: Indices

    @classmethod
    def of(cls, state: State) -> Self:
        return cls(*(state[field] for field in cls._fields))


def as_values(features: Floats) -> Values:
    """Features as the tree holds them. Float32 halves the state, and resolves 0.01 µs at 100 ms."""
    largest = np.finfo(np.float32).max
    values: Values = np.clip(features, -largest, largest).astype(np.float32) + np.float32(0)  # −0 becomes 0.
    values[np.isnan(values)] = UNMEASURED
    return values


def ordinal(values: NDArray[Any]) -> Ints:
    """For float32 values, whole numbers of 32 bits in the same order, which can be packed into one key."""
    bits = values.view(np.int32)
    ordinals: Ints = (bits ^ (bits >> 31 & 0x7FFFFFFF)).astype(np.int64) + 2**31
    return ordinals


def describe_tree(tree: Tree, names: Sequence[str]) -> str:
    """An outline with a line for each node. A large tree shows the nodes that most vectors reached."""
    sizes = np.diff(np.append(0, np.cumsum(tree.tally_counts))[tree.tally_offsets])
    shown = np.zeros(len(sizes), bool)
    shown[np.argsort(-sizes, kind="stable")[:MOST_LINES]] = True  # A parent sorts before its children.

    def outline(node: int, margin: str) -> Iterator[str]:
        children = np.arange(tree.children[node]) + tree.first_child[node]
        hidden = children[~shown[children]]
        for child in children[shown[children]]:
            last = child == children[-1] and not len(hidden)
            yield f"{margin}{'└─' if last else '├─'} {_test(tree, child)}{_outcome(tree, child, names)}"
            yield from outline(child, margin + ("   " if last else "│  "))
        if len(hidden):
            yield f"{margin}└─ smaller branches: {len(hidden):,} (vectors: {sizes[hidden].sum():,})"

    heading = (
        f"Training vectors: {sizes[0]:,}. Nodes: {len(sizes):,}. Leaves: {(tree.children == 0).sum():,}.\n"
        "At each level, follow the line that fits. An arrow is an answer, with its training vectors."
    )
    return "\n".join([heading, *outline(0, "")])


def _test(tree: Tree, node: int) -> str:
    place, low, high = tree.feature[node] + 1, f"{tree.low[node]:.6g}", f"{tree.high[node]:.6g}"
    if tree.low[node] == END:
        return f"no value {place}"
    if tree.low[node] == UNMEASURED:
        return f"value {place} is not measured"
    return f"value {place} is {low}" + ("" if low == high else f" to {high}")


def _outcome(tree: Tree, node: int, names: Sequence[str]) -> str:
    rows = slice(tree.tally_offsets[node], tree.tally_offsets[node + 1])
    tally = sorted(zip(tree.tally_counts[rows], tree.tally_classes[rows], strict=True), key=lambda t: -t[0])
    text = ", ".join(f"{names[index]} ×{count}" for count, index in tally[:MOST_NAMES])
    if len(tally) > MOST_NAMES:
        text += f" and {len(tally) - MOST_NAMES} more"
    return f"  ({text})" if tree.children[node] else f" → {text}"
