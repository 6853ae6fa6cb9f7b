"""From the ends of the paths to candidates and a verdict."""

import numpy as np

from workbench.compiled import kernel
from workbench.plugin import NOBODY, Predictions, State, Vectors
from workbench.plugin.predictions import MOST_CANDIDATES
from workbench.pulses import Floats, Ints
from workbench_plugins.interval_tree.tree import Tree
from workbench_plugins.interval_tree.walking import walk


def answer(state: State, vectors: Vectors, radius: float) -> Predictions:
    values = vectors.values.astype(np.float32).astype(np.float64)
    reach = 1e30 if state["profiles"] else radius
    classes, scores, strays = _rank(Tree.of(state), values, vectors.offsets, len(state["labels"]), reach)
    unknown = (strays >= 0) | (classes[:, 0] == NOBODY)
    verdicts = np.where(unknown, "unknown", np.where(scores[:, 0] < 2 * scores[:, 1], "ambiguous", "match"))
    reasons = {"unknown": "a value fits no interval", "ambiguous": "several emitters share this leaf"}
    labels = np.append(state["labels"], NOBODY)[classes]
    return Predictions(
        labels, scores, verdicts.tolist(), np.minimum(scores[:, 0], 1), [reasons.get(v) for v in verdicts]
    )


@kernel
def _rank(
    tree: Tree, values: Floats, offsets: Ints, class_count: int, radius: float
) -> tuple[Ints, Floats, Ints]:
    count = len(offsets) - 1
    classes, scores = np.full((count, MOST_CANDIDATES), NOBODY), np.full((count, MOST_CANDIDATES), np.nan)
    strays, pending = np.zeros(count, np.int64), np.empty(len(tree.parent), np.int64)
    for row in range(count):
        shares = np.zeros(class_count)
        if offsets[row] < offsets[row + 1]:
            strays[row] = walk(tree, values[offsets[row] : offsets[row + 1]], radius, shares, pending)
        for place in range(min(MOST_CANDIDATES, class_count)):
            best = shares.argmax()
            if shares[best] > 0:
                classes[row, place], scores[row, place], shares[best] = best, shares[best], 0
    return classes, scores, strays
