"""The five experiments of doi:10.3390/rs14184468 (its figures 4 to 8)."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec

from workbench.errors import WorkbenchError
from workbench.evaluation.conditions import Condition
from workbench.evaluation.results import Result
from workbench.evaluation.sweeps import evaluate_simulated, sweep_points
from workbench.evaluation.trials import Methods
from workbench.plugin.pipeline import Pipeline
from workbench.plugin.registry import Registry
from workbench.pri import Fixed, Mode, Staggered
from workbench.progress import Progress, unwatched

log = logging.getLogger(__name__)

PAPER_TREE = "mean-shift:interval-tree (paper)"
BASE = Condition(pulses=300, missing=0.2, spurious=0.2, toa_error_us=2.0, samples=500, tests=200)
FIGURES = {
    4: sweep_points(BASE, {}),
    5: sweep_points(BASE.changed(spurious=0), {"missing": (0, 0.2, 0.4, 0.6)}),
    6: sweep_points(BASE.changed(missing=0), {"spurious": (0, 0.2, 0.4, 0.6, 0.8, 1)}),
    7: sweep_points(BASE, {"pulses": (100, 300, 500, 1000, 1500)}),
    8: sweep_points(BASE, {"samples": (100, 300, 500, 1000, 1500, 2000)}),
}
REPORTED = {(4, None): 0.95, (5, 0.6): 0.90, (6, 0.4): 0.96, (6, 1): 0.80, (7, 100): 0.92, (8, 100): 0.90}
"""The tree's accuracy by figure and value, wherever the paper's text gives it."""


def paper_radars(tolerance: float = 0.0) -> list[Mode]:
    """Table 2. The paper's radars keep perfect time."""
    staggers = [(100, 300, 500), (100, 300, 500, 700), (100, 320, 500, 700)]
    return [
        Mode(pri=Fixed(pri_us=300, tolerance=tolerance)),
        *(Mode(pri=Staggered(levels_us=levels_us, tolerance=tolerance)) for levels_us in staggers),
    ]


def paper_methods(registry: Registry) -> dict[str, Pipeline]:
    """The paper's three methods with its Table 3, and the two that this program uses by default."""
    table_3 = {"preset": "paper"}
    methods = {
        PAPER_TREE: Pipeline.choose(registry, "mean-shift", "interval-tree", table_3),
        "statistics:svm (paper)": Pipeline.choose(registry, "statistics", "svm", table_3),
        "lstm": Pipeline.choose(registry, classifier="lstm"),
        "mean-shift:interval-tree": Pipeline.choose(registry, "mean-shift", "interval-tree"),
        "pri-match": Pipeline.choose(registry, classifier="pri-match"),
    }
    if not find_spec("torch"):
        log.warning('The LSTM is left out: it needs PyTorch. Run: pip install "emitter-workbench[lstm]"')
        del methods["lstm"]
    return methods


def rerun_paper(
    methods: Methods,
    figures: Sequence[int] = (),
    repeats: int = 1,
    seed: int = 0,
    progress: Progress = unwatched,
) -> list[Result]:
    """The experiments of these figures, or of all. A condition that figures share is run once."""
    if strays := set(figures) - set(FIGURES):
        raise WorkbenchError(f"Figure {min(strays)} is not an experiment. Choose from 4 to 8.")
    plan = [(figure, point) for figure in sorted(set(figures) or FIGURES) for point in FIGURES[figure]]
    modes = [[mode] for mode in paper_radars()]
    names = [f"radar {number + 1}" for number in range(len(modes))]
    results = evaluate_simulated(methods, names, modes, [point for _, point in plan], repeats, seed, progress)
    numbers = [figure for figure, _ in plan for _ in methods]
    return [
        replace(
            result,
            figure=figure,
            paper_reports=REPORTED.get((figure, result.value)) if result.method == PAPER_TREE else None,
        )
        for figure, result in zip(numbers, results, strict=True)
    ]
