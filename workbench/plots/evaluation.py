"""The results of `evaluate`: confusion matrices, and accuracy along each sweep."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from workbench.evaluation import AMBIGUOUS, STRANGER, UNKNOWN, Result
from workbench.plots.canvas import INK, Plot
from workbench.plots.marks import is_narrow, legend_below, series_style, short
from workbench.pulses import Ints

SWEPT = {
    "pulses": "Pulses in a train",
    "missing": "Share of pulses missing",
    "spurious": "Spurious pulses for each true one",
    "toa_error_us": "TOA error (µs)",
    "samples": "Training trains of each emitter",
    "tests": "Test trains of each emitter",
    "strangers": "Share of emitters not taught",
}
MOST_ROWS = 16  # Of a matrix. A larger one shows the emitters that were missed most often.
MOST_MATRICES = 8


def evaluation_plot(results: Sequence[Result]) -> Plot:
    """A panel for each sweep or, where nothing was swept, a confusion matrix for each method."""
    swept = [result for result in results if result.value is not None]
    return sweep_plot(swept) if swept else confusion_plot(results)


def sweep_plot(results: Sequence[Result]) -> Plot:
    """Each method's accuracy, with its 95% interval, against each swept field."""
    methods = list(dict.fromkeys(result.method for result in results))
    sweeps: defaultdict[str, list[Result]] = defaultdict(list)
    for result in sorted(results, key=lambda result: result.value or 0):
        sweeps[result.experiment].append(result)

    def draw(figure: Figure) -> None:
        for axes, (field, points) in zip(_grid(figure, len(sweeps)), sorted(sweeps.items()), strict=True):
            for number, method in enumerate(methods):
                _draw_curve(axes, [point for point in points if point.method == method], number)
            axes.set(xlabel=SWEPT.get(field, field), ylabel="Accuracy")
            axes.set_ylim(min(axes.get_ylim()[0], 0.95), 1.005)
            axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")
        keys = [Line2D([], [], markersize=4, **series_style(number)) for number in range(len(methods))]
        names = [short(method, 40) for method in methods]
        if any(result.paper_reports for result in results):
            keys, names = (
                [*keys, Line2D([], [], color=INK, marker="*", ls="none")],
                [*names, "the paper reports"],
            )
        legend_below(figure, keys, names)

    return Plot(draw, 1000 if len(sweeps) > 1 else 760, 70 + 310 * -(-len(sweeps) // 2))


def _draw_curve(axes: Axes, points: Sequence[Result], number: int) -> None:
    values, accuracy, low, high, reported = (
        np.array(
            [
                (each.value, each.accuracy, each.accuracy_low, each.accuracy_high, each.paper_reports)
                for each in points
            ],
            float,
        )
        .reshape(-1, 5)
        .T
    )
    style = series_style(number)
    axes.fill_between(values, low, high, color=style["color"], alpha=0.15, linewidth=0)
    axes.plot(values, accuracy, markersize=4, linewidth=1.3, **style)
    axes.plot(values, reported, color=INK, marker="*", linestyle="none", markersize=8)


def confusion_plot(results: Sequence[Result]) -> Plot:
    """For each result, what the trains of each emitter were called. Shades are shares of a row."""
    shown = results[:MOST_MATRICES]
    rows = min(max(len(result.confusion) for result in shown), MOST_ROWS)

    def draw(figure: Figure) -> None:
        for axes, result in zip(_grid(figure, len(shown)), shown, strict=True):
            _draw_matrix(axes, result)

    return Plot(draw, (380 + 24 * rows) * min(len(shown), 2), (220 + 22 * rows) * -(-len(shown) // 2))


def _draw_matrix(axes: Axes, result: Result) -> None:
    truths, answers, counts = _worst_part(*result.confusion_matrix())
    shares = counts / counts.sum(axis=1, keepdims=True)
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1.15, edgecolor="white", linewidth=0.5)
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.6 else INK
        axes.text(
            column + 0.5, row + 0.5, counts[row, column], ha="center", va="center", color=colour, size=7.5
        )
    names = [short(answer, 18) for answer in answers]
    axes.set_xticks(np.arange(len(names)) + 0.5, names, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(np.arange(len(truths)) + 0.5, [short(truth, 18) for truth in truths])
    worst = f" (worst {len(truths)} of {len(result.confusion):,})" * (len(truths) < len(result.confusion))
    axes.set(xlabel="Answer (trains)", ylabel=f"True emitter{worst}", ylim=(len(truths), 0))
    accuracy = "" if result.accuracy is None else f", accuracy {result.accuracy:.1%}"
    axes.set_title(f"{short(result.method, 36)}\n{result.experiment}{accuracy}")
    axes.grid(False)


def _worst_part(truths: list[str], answers: list[str], counts: Ints) -> tuple[list[str], list[str], Ints]:
    """The rows with most mistakes. Answers that name none of their emitters are added up in one column."""
    if len(truths) <= MOST_ROWS and len(answers) <= MOST_ROWS + 2:
        return truths, answers, counts
    right = [answers.index(UNKNOWN if truth == STRANGER else truth) for truth in truths]
    hits = counts[np.arange(len(truths)), right] / counts.sum(axis=1)
    rows = np.sort(np.argsort(hits, kind="stable")[:MOST_ROWS])
    columns = sorted({*np.take(right, rows), answers.index(AMBIGUOUS), answers.index(UNKNOWN)})
    part = counts[rows][:, columns]
    return (
        [truths[row] for row in rows],
        [*(answers[column] for column in columns), "(other emitters)"],
        np.column_stack([part, counts[rows].sum(axis=1) - part.sum(axis=1)]),
    )


def _grid(figure: Figure, panels: int) -> list[Axes]:
    columns = 1 if is_narrow(figure) else min(panels, 2)
    return [figure.add_subplot(-(-panels // columns), columns, place + 1) for place in range(panels)]
