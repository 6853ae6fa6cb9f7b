"""What a model learned: the interval tree, and the weights of local learning."""

from collections.abc import Mapping
from itertools import count
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from workbench.errors import WorkbenchError
from workbench.library import Library
from workbench.plots.canvas import BLUE, GREY, MUTED, ORANGE, Plot
from workbench.plots.library_map import library_plot
from workbench.plots.marks import say_instead, short, title
from workbench.plugin import State
from workbench.pulses import Floats

DRAWN = ("interval-tree", "local-learning", "pri-match")
MOST_NODES = 48  # Those that most training vectors reached. A large library's tree has a hundred thousand.
MOST_LEVELS = 6
MOST_WEIGHTS = 30
ROW_HEIGHT, LEVEL_WIDTH = 24, 150  # Pixels.
NAME_ROOM = 230  # Pixels, right of the deepest level.


def model_plot(library: Library, name: str | None = None, version: int | None = None) -> Plot:
    """A model's tree or weights. All that `pri-match` knows is the library, so for it this is the map."""
    model = library.model(name, version)
    if model.classifier not in DRAWN:
        raise WorkbenchError(
            f'Model "{model.name}" uses {model.classifier}, which has no plot. These do: {", ".join(DRAWN)}.'
        )
    if model.classifier == "pri-match":
        return library_plot(library.modes())
    state, names = library.model_state(model.name, model.version)
    heading = f"{model.name}, version {model.version}"
    if model.classifier == "local-learning":
        return weights_plot(state["weights"], heading)
    return tree_plot(state, names, heading, "µs" if model.extractor == "mean-shift" else "")


def weights_plot(weights: Floats, heading: str = "") -> Plot:
    """The heaviest features of local learning, such as those of `LocalLearning.weights_`."""
    kept = np.count_nonzero(weights)
    heaviest = np.argsort(-weights, kind="stable")[: min(kept, MOST_WEIGHTS)]

    def draw(figure: Figure) -> None:
        title(figure, heading)
        axes = figure.add_subplot()
        if not kept:
            return say_instead(axes, "No feature has any weight.")
        bars = axes.barh([f"feature {each}" for each in heaviest], weights[heaviest], 0.65, color=BLUE)
        axes.bar_label(bars, fmt="%.3g", padding=3, color=MUTED)
        shown = f", the heaviest {len(heaviest)} shown" if kept > len(heaviest) else ""
        axes.set_title(f"{kept:,} of {len(weights):,} features kept{shown}")
        axes.set(xlabel="Weight (of a feature scaled from 0 to 1)", ylim=(len(heaviest) - 0.4, -0.6))
        axes.margins(x=0.12)
        return axes.grid(False, axis="y")

    return Plot(draw, 800, 130 + ROW_HEIGHT * max(len(heaviest), 2))


def tree_plot(state: State, names: Mapping[int, str], heading: str = "", unit: str = "") -> Plot:
    """The state of an `interval-tree`, from left to right. `unit` is the features', if they have one."""
    tree = _ShownTree(state, names)

    def draw(figure: Figure) -> None:
        title(figure, heading)
        axes = figure.add_subplot()
        tree.draw(axes)
        room = NAME_ROOM / max(figure.bbox.width - NAME_ROOM, NAME_ROOM) * tree.levels
        axes.set(xlim=(-0.05, tree.levels + room), ylim=(tree.rows - 0.4, -1))
        values = f"#2: 95–105 is a second feature of 95 to 105{unit and ' '}{unit}."
        axes.set_title(f"{values}\nThicker branches hold more training trains.", weight="normal", color=MUTED)
        axes.set_axis_off()

    return Plot(draw, NAME_ROOM + LEVEL_WIDTH * max(tree.levels, 2), 110 + ROW_HEIGHT * tree.rows)


class _ShownTree:
    """The largest nodes of a tree, each given a level and a row."""

    def __init__(self, state: State, names: Mapping[int, str]) -> None:
        self._state, self._names = state, names
        self._sizes = np.diff(np.append(0, np.cumsum(state["tally_counts"]))[state["tally_offsets"]])
        self._shown = np.argsort(-self._sizes, kind="stable")[:MOST_NODES]
        self._free_rows = count()
        self._branches: list[tuple[int, float, float, str, float]] = []
        self._ends: list[tuple[int, float, str, str]] = []
        self._place(0, 0)
        self.rows, self.levels = len(self._ends), max(1, *(level for level, *_ in self._ends))

    def draw(self, axes: Axes) -> None:
        for level, parent_row, row, test, share in self._branches:
            axes.plot([level, level], [parent_row, row], color=GREY, linewidth=0.8)
            axes.plot([level, level + 1], [row, row], color=GREY, lw=0.8 + 5 * share, solid_capstyle="butt")
            _beside(axes, test, (level, row), (4, 4), fontsize=7.5, color=MUTED)
        for level, row, outcome, colour in self._ends:
            axes.plot(level, row, marker="o" if colour == BLUE else "s", markersize=5, color=colour)
            _beside(axes, outcome, (level, row), (7, 0), va="center")

    def _place(self, node: int, level: int) -> float:
        """Lay out a node and what lies below it. Gives its row."""
        children = np.arange(self._state["children"][node]) + self._state["first_child"][node]
        shown = children[np.isin(children, self._shown)] if level < MOST_LEVELS else children[:0]
        if not len(shown):
            return self._end(level, *self._outcome(node))
        limbs = [(self._place(child, level + 1), self._test(child), self._sizes[child]) for child in shown]
        if len(hidden := np.setdiff1d(children, shown)):
            size = self._sizes[hidden].sum()
            limbs.append((self._end(level + 1, f"{len(hidden):,} smaller ×{size:,}", GREY), "", size))
        row = (limbs[0][0] + limbs[-1][0]) / 2
        self._branches += [(level, row, end, test, size / self._sizes[0]) for end, test, size in limbs]
        return row

    def _end(self, level: int, text: str, colour: str) -> float:
        self._ends.append((level, row := next(self._free_rows), text, colour))
        return row

    def _test(self, node: int) -> str:
        place, low, high = (
            self._state["feature"][node] + 1,
            self._state["low"][node],
            self._state["high"][node],
        )
        if np.isinf(low):
            return f"#{place} {'absent' if low < 0 else 'not measured'}"
        return f"#{place}: " + "–".join(dict.fromkeys(f"{end:.5g}" for end in (low, high)))

    def _outcome(self, node: int) -> tuple[str, str]:
        state = self._state
        rows = slice(*state["tally_offsets"][node : node + 2])
        counts, labels = state["tally_counts"][rows], state["labels"][state["tally_classes"][rows]]
        text = f"{short(self._names[labels[counts.argmax()]], 20)} ×{counts.max():,}"
        if len(counts) > 1:
            text += f", {len(counts) - 1:,} more"
        if state["children"][node]:
            return f"{text} …", GREY
        return text, BLUE if len(counts) == 1 else ORANGE


def _beside(axes: Axes, text: str, point: tuple[float, float], offset: tuple[int, int], **look: Any) -> None:
    axes.annotate(text, point, offset, textcoords="offset points", **look).set_in_layout(False)
