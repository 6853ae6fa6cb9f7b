"""The results of `evaluate`: curves along each sweep, and known trains kept against strangers refused."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from workbench.errors import WorkbenchError, no_such
from workbench.evaluation import RecordingResult, Result
from workbench.evaluation.results import wilson_interval
from workbench.plots.canvas import COLOURS, GREY, INK, Plot
from workbench.plots.confusion import confusion_plot
from workbench.plots.marks import Style, is_narrow, legend_below, series_style
from workbench.text.wording import short

SWEPT = {
    "pulses": "Pulses in a train",
    "missing": "Share of pulses missing",
    "spurious": "Spurious pulses for each true one",
    "toa_error_us": "TOA error (µs)",
    "samples": "Training trains of each emitter",
    "tests": "Test trains of each emitter",
    "strangers": "Share of emitters not taught",
    "radars": "Radars in a recording",
    "seconds": "Length of a recording (s)",
}
RATES = {
    "accuracy": "Best candidate right",
    "matched": "Matched rightly",
    "strangers_named": "Strangers named",
}
RECORDING_RATES = {
    "v_measure": "V-measure",
    "found_share": "Radars found",
    "named_share": "Radars named rightly",
    "identity": "Identity kept",
}
DASHES = ("-", "--", "-.", ":")

Results = Sequence[Result] | Sequence[RecordingResult]


def evaluation_plot(results: Results, panel: str | None = None) -> Plot:
    """Curves along each sweep. Without one: a confusion matrix for each method, or bars for recordings.

    `panel` draws one rate alone, such as "accuracy".
    """
    if not results:
        raise WorkbenchError("There is no result to draw.")
    every: Sequence[Any] = results
    if swept := [result for result in every if result.value is not None]:
        return sweep_plot(swept, panel)
    return confusion_plot(every) if isinstance(results[0], Result) and not panel else _bar_plot(every, panel)


def sweep_plot(results: Results, panel: str | None = None) -> Plot:
    """A row of panels for each swept condition or setting, with a curve for each method."""
    methods = list(dict.fromkeys(result.method for result in results))
    of_trains = isinstance(results[0], Result)
    rates = _panels(results, RATES if of_trains else RECORDING_RATES, panel)
    sweeps: defaultdict[str, list[Any]] = defaultdict(list)
    for result in results:
        sweeps[result.experiment].append(result)

    def draw(figure: Figure) -> None:
        shape = (len(sweeps) * len(rates), 1) if is_narrow(figure) else (len(sweeps), len(rates))
        panels = iter(figure.subplots(*shape, squeeze=False).flat)
        for swept, points in sweeps.items():
            for rate, label in rates.items():
                axes = next(panels)
                _draw_sweep(axes, points, methods, rate)
                axes.set(xlabel=SWEPT.get(swept, swept), ylabel=label)
        key = _key(methods)
        if of_trains:
            key["95% interval"] = Patch(color=GREY, alpha=0.4, linewidth=0)
        if any(getattr(result, "paper_reports", None) for result in results):
            key["the paper reports"] = Line2D([], [], color=INK, marker="*", linestyle="none")
        legend_below(figure, list(key.values()), list(key), handlelength=2.8)

    return Plot(draw, 480 if panel else max(760, 340 * len(rates)), 80 + 260 * len(sweeps))


def open_set_plot(results: Sequence[Result]) -> Plot:
    """Known trains kept against strangers refused, as the least confidence rises. A mark is the verdicts'."""
    shown = [result for result in results if 0 < result.strangers < result.trains] or results[:1]
    curves = [result.open_set_curve() for result in shown]
    one_test = len({result.test for result in shown}) == 1
    names = [result.method if one_test else f"{result.method}, {result.test}" for result in shown]

    def draw(figure: Figure) -> None:
        axes = figure.add_subplot()
        for number, (result, (_, refused, kept)) in enumerate(zip(shown, curves, strict=True)):
            style = _curve_style(number, len(shown))
            axes.plot(refused, kept, markevery=[], **style)
            axes.plot(1 - (result.strangers_named or 0), result.matched or 0, **style)
        axes.set(xlabel="Strangers refused", ylabel="Known trains kept, with the right name")
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
        axes.set_title("Lines: every least confidence. Marks: the verdicts as given.", weight="normal")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
        key = _key(names)
        legend_below(figure, list(key.values()), list(key), handlelength=2.8)

    return Plot(draw, 620, 480 + 10 * len(shown))


def _draw_sweep(axes: Axes, points: Sequence[Any], methods: Sequence[str], rate: str) -> None:
    """Values that are not all numbers stand at equal steps, in the order given."""
    values = list(dict.fromkeys(point.value for point in points))
    numeric = not any(isinstance(value, str) for value in values)
    places = {value: value if numeric else place for place, value in enumerate(values)}
    for number, method in enumerate(methods):
        own = [each for each in points if each.method == method and getattr(each, rate) is not None]
        own.sort(key=lambda point: places[point.value])
        x, style = [places[point.value] for point in own], _curve_style(number, len(methods))
        axes.plot(x, [getattr(point, rate) for point in own], **style)
        if own and isinstance(own[0], Result):
            low, high = np.array([_interval(point, rate) for point in own]).T
            axes.fill_between(x, low, high, color=style["color"], alpha=0.12, linewidth=0)
            reported = [point.paper_reports if rate == "accuracy" else None for point in own]
            axes.plot(x, np.array(reported, float), color=INK, marker="*", linestyle="none", markersize=8)
    if not numeric:
        axes.set_xticks(range(len(values)), [short(str(value), 16) for value in values])
    bottom, top = axes.get_ylim()
    bottom, top = (min(bottom, 0), max(top, 0.05)) if rate == "strangers_named" else (min(bottom, 0.95), 1)
    axes.set_ylim(bottom - 0.02 * (top - bottom), top + 0.05 * (top - bottom))
    axes.set_yticks(
        [tick for tick in axes.get_yticks() if max(bottom, 0) - 1e-9 <= tick <= min(top, 1) + 1e-9]
    )
    if rate != "v_measure":
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")


def _interval(result: Result, rate: str) -> tuple[float, float]:
    total = result.strangers if rate == "strangers_named" else result.trains - result.strangers
    if "folds" in result.conditions:  # Its repeats tested the same trains again.
        total //= result.conditions["repeats"]
    return wilson_interval(getattr(result, rate) * total, total)


def _curve_style(number: int, count: int) -> Style:
    """Each curve is thinner than the one before, with a smaller hollow mark, so that equal ones all show."""
    later = (count - 1 - number) / max(count - 1, 1)
    sizes = {"linewidth": 1.1 + 1.5 * later, "markersize": 4 + min(count + 1, 7) * later}
    return (
        series_style(number) | sizes | {"linestyle": DASHES[number % len(DASHES)], "markerfacecolor": "none"}
    )


def _key(names: Sequence[str]) -> dict[str, Any]:
    return {
        short(name, 70): Line2D([], [], **_curve_style(number, len(names)))
        for number, name in enumerate(names)
    }


def _panels(results: Results, rates: dict[str, str], panel: str | None) -> dict[str, str]:
    """The label of each rate that these results have, or of the chosen one."""
    known = {
        rate: label
        for rate, label in rates.items()
        if any(getattr(each, rate) is not None for each in results)
    }
    if panel and panel not in known:
        raise no_such("panel", panel, known)
    return {panel: known[panel]} if panel else known


def _bar_plot(results: Results, panel: str | None) -> Plot:
    of_recordings = RECORDING_RATES | {"pulses_per_s": "Pulses split in a second"}
    rates = _panels(results, RATES if isinstance(results[0], Result) else of_recordings, panel)
    colours = [COLOURS[number % len(COLOURS)] for number in range(len(results))]

    def draw(figure: Figure) -> None:
        panels = figure.subplots(1, len(rates), sharey=True, squeeze=False)[0]
        for axes, (rate, label) in zip(panels, rates.items(), strict=True):
            values = [getattr(result, rate) or 0 for result in results]
            form = {"v_measure": "{:.3f}", "pulses_per_s": "{:,.0f}"}.get(rate, "{:.0%}")
            axes.bar_label(axes.barh(range(len(values)), values, 0.65, color=colours), fmt=form, padding=3)
            axes.set(title=label, xticks=[], xlim=(0, 1.45 * max(1, *values)))
            axes.grid(False)
            axes.spines["bottom"].set_visible(False)
        panels[0].set_yticks(range(len(results)), [short(result.method, 40) for result in results])
        panels[0].invert_yaxis()

    return Plot(draw, 200 + 180 * len(rates), 70 + 34 * len(results))
