"""Fitting one machine for each class, against the samples of other classes that most resemble it.

A machine for every pair of classes, or a kernel matrix of all the samples, would grow with the square of
the library. Distant samples do not move a class's boundary, so each machine is shown only a few of them.
"""

from itertools import pairwise

import numpy as np
from sklearn.svm import SVC

from workbench.plugin import State
from workbench.pulses import Floats, Ints, offsets_of
from workbench_plugins.exemplars.rows import blocks, gaps, squared_distances
from workbench_plugins.exemplars.samples import Exemplars
from workbench_plugins.svm.machines import gaussian

PROBES = 16  # Samples that stand for their class when looking for its rivals.
NEAR_RIVALS = 600
FAR_RIVALS = 200  # Spread over the whole library, to hold the machine down where its class is absent.
GAMMA = 1.0


def fit_machines(exemplars: Exemplars, c: float, gamma: float | None) -> State:
    """The arrays that `Machines` reads."""
    rows, offsets = exemplars.rows.astype(np.float64), exemplars.offsets
    classes = [np.arange(start, stop) for start, stop in pairwise(offsets)]
    if len(classes) < 2:  # With nothing to tell apart, reach alone decides.
        return _as_state([(np.empty(0, np.int64), np.empty(0), 1.0)] * len(classes), gamma or 1.0)
    gamma = gamma or _fitting_gamma(rows, classes)
    machines, squared = [], np.vecdot(rows, rows)
    for block in blocks(len(classes), PROBES * len(rows)):
        probes = [own[:PROBES] for own in classes[block]]
        kernel = gaussian(squared_distances(rows[np.concatenate(probes)], rows, squared), gamma)
        likeness = np.add.reduceat(kernel, offsets_of([len(each) for each in probes])[:-1])
        for own, like in zip(classes[block], likeness, strict=True):
            machines.append(_fit_one(rows, own, _rivals(own, like), c, gamma))
    return _as_state(machines, gamma)


def _fitting_gamma(rows: Floats, classes: list[Ints]) -> float:
    """A kernel as wide as a typical class, or as the step to the next class if that is wider."""
    within = [squared_distances(rows[own[:1]], rows[own[1:PROBES]])[0] for own in classes]
    firsts = rows[[own[0] for own in classes]]
    step = np.median(gaps(firsts, firsts, rank=1)) ** 2
    spread = np.median(np.concatenate(within)) if len(rows) > len(classes) else 0.0
    return GAMMA / float(max(spread, step) or 1.0)


def _rivals(own: Ints, likeness: Floats) -> Ints:
    others = np.delete(np.arange(len(likeness)), own)
    ranked = others[np.argsort(-likeness[others], kind="stable")]
    near, far = np.split(ranked, [max(NEAR_RIVALS, 2 * len(own))])
    return np.concatenate([near, far[:: len(far) // FAR_RIVALS + 1]])


def _fit_one(rows: Floats, own: Ints, rivals: Ints, c: float, gamma: float) -> tuple[Ints, Floats, float]:
    shown = np.concatenate([own, rivals])
    chosen = rows[shown]
    kernel = gaussian(squared_distances(chosen, chosen), gamma)
    machine = SVC(C=c, kernel="precomputed").fit(kernel, np.arange(len(shown)) < len(own))
    return shown[machine.support_], machine.dual_coef_[0], float(machine.intercept_[0])


def _as_state(machines: list[tuple[Ints, Floats, float]], gamma: float) -> State:
    return {
        "gamma": gamma,
        "support": np.concatenate([np.empty(0, np.int64), *(support for support, _, _ in machines)]),
        "support_offsets": offsets_of([len(support) for support, _, _ in machines]),
        "coefficients": np.concatenate([np.empty(0), *(weights for _, weights, _ in machines)]),
        "intercepts": np.array([intercept for _, _, intercept in machines]),
    }
