"""From the ends of the paths to candidates and a verdict."""

import math

import numpy as np

from workbench.compiled import inner, kernel, spread
from workbench.plugin import NOBODY, Predictions, State, Vectors
from workbench.plugin.predictions import MOST_CANDIDATES
from workbench.pulses import Floats, Ints
from workbench_plugins.interval_tree.cross_check import Repertoire, cells_of, overshoots, repertoire_of, weigh
from workbench_plugins.interval_tree.tree import Tree, Values, as_values
from workbench_plugins.interval_tree.walking import walk

PATH_WEIGHT = 0.5  # The repertoire counts the path's values again, so the path's own say is halved.
CLEAR_LEAD = 3.0  # A match must be this many times as likely as the runner-up.
NO_REPERTOIRE = repertoire_of(Vectors(np.empty(0, np.float32), np.zeros(1, np.int64)), np.empty(0, np.int64))


def answer(state: State, vectors: Vectors, radius: float, cross_check: bool) -> Predictions:
    profiles, tree, values = "ceilings" in state, Tree.of(state), as_values(vectors.values)
    repertoire = Repertoire.of(state) if cross_check and not profiles else NO_REPERTOIRE
    cells = np.empty(0, np.int64) if repertoire is NO_REPERTOIRE else cells_of(values)
    reach, class_count = np.inf if profiles else radius, len(state["labels"])

    def rank(first: int, stop: int) -> tuple[Ints, Floats, Ints]:
        return _rank(tree, repertoire, values, cells, vectors.offsets[first : stop + 1], class_count, reach)

    classes, scores, strays = map(np.concatenate, zip(*spread(rank, vectors.offsets), strict=True))
    if profiles and cross_check:
        strays = np.where(strays < 0, overshoots(vectors, state["ceilings"][classes[:, 0]]), strays)

    unknown, close = strays >= 0, scores[:, 0] < CLEAR_LEAD * scores[:, 1]
    verdicts = np.array(["match", "ambiguous", "unknown"], object)[np.where(unknown, 2, close)]
    reasons = np.where(close, np.array("several emitters fit about equally", object), np.array(None))
    for row in np.flatnonzero(unknown).tolist():
        reasons[row] = _why_unknown(vectors[row], strays[row])
    labels = np.append(state["labels"], NOBODY)[classes]
    confidence = np.where(unknown, np.nan, np.minimum(scores[:, 0], 1))
    return Predictions(labels, scores, verdicts.tolist(), confidence, reasons.tolist())


def _why_unknown(vector: Floats, place: int) -> str:
    if not vector.any():
        return "too little to go on: the train gave no features"
    if place >= len(vector):
        return "no emitter fits: the nearest has a value that this train lacks"
    return f"no emitter fits: value {place + 1} ({vector[place]:.6g}) is unlike those seen in training"


@kernel
def _rank(
    tree: Tree,
    repertoire: Repertoire,
    values: Values,
    cells: Ints,
    offsets: Ints,
    class_count: int,
    radius: float,
) -> tuple[Ints, Floats, Ints]:
    """Each vector's best classes, their chances, and the place of a value that makes it unknown (or -1)."""
    count, pending = len(offsets) - 1, np.empty(len(tree.parent), np.int64)
    classes, scores = np.full((count, MOST_CANDIDATES), NOBODY), np.full((count, MOST_CANDIDATES), np.nan)
    strays, shares, likelihoods = np.zeros(count, np.int64), np.empty(class_count), np.empty(class_count)
    for row in range(count):
        first, stop = offsets[row], offsets[row + 1]
        if first == stop or tree.children[0] == 0:
            continue
        shares.fill(0)
        strays[row] = walk(tree, values[first:stop], radius, shares, pending)
        if len(cells):
            unfamiliar, typical = _cross_check(repertoire, cells[first:stop], radius, shares, likelihoods)
            if typical or strays[row] < 0:  # A typical vector leaves the tree only because its order is new.
                strays[row] = unfamiliar
        _keep_best(shares, classes[row], scores[row])
    return classes, scores, strays


@inner
def _cross_check(
    repertoire: Repertoire, cells: Ints, radius: float, shares: Floats, likelihoods: Floats
) -> tuple[int, bool]:
    """Deal the shares out again by likelihood. Gives what else `weigh` says of the best class."""
    best, finding, held = -np.inf, (-1, False), 0.0
    for owner, share in enumerate(shares):
        if share > 0:
            likelihood, unfamiliar, typical = weigh(repertoire, owner, cells, radius)
            likelihoods[owner] = likelihood + PATH_WEIGHT * math.log(share)
            held += share
            if likelihoods[owner] > best:
                best, finding = likelihoods[owner], (unfamiliar, typical)
    total = 0.0
    for owner in range(len(shares)):
        if shares[owner] > 0:
            shares[owner] = math.exp(likelihoods[owner] - best)
            total += shares[owner]
    for owner in range(len(shares)):
        shares[owner] *= held / total
    return finding


@inner
def _keep_best(shares: Floats, classes: Ints, scores: Floats) -> None:
    """Fill in the largest shares, best first. Of equals, the lower class comes first."""
    for owner, share in enumerate(shares):
        place = len(classes)
        while share > 0 and place > 0 and not scores[place - 1] >= share:
            place -= 1
            if place + 1 < len(classes):
                classes[place + 1], scores[place + 1] = classes[place], scores[place]
            classes[place], scores[place] = owner, share
