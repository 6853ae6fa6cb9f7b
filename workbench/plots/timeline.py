"""How many answers of each verdict there were, over time."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from workbench.library.plotting.views import Timeline
from workbench.plots.canvas import BLUE, GREY, ORANGE, Plot
from workbench.plots.marks import date_ticks, is_narrow, key_above, say_instead

VERDICT_COLOURS = {"match": BLUE, "ambiguous": ORANGE, "unknown": GREY}
FEWEST_BARS = 30  # The axis has room for this many, so that a lone bar is not as wide as the plot.


def timeline_plot(timeline: Timeline) -> Plot:
    """The count of each verdict against time, from `Library.timeline`."""

    def draw(figure: Figure) -> None:
        axes = figure.add_subplot()
        if not timeline.counts:
            return say_instead(axes, "Nothing was heard.")
        slots = np.array([slot for slot, _ in timeline.counts])
        spare = max(FEWEST_BARS - np.ptp(slots), 2) // 2
        first, stop = slots.min() - spare, slots.max() + spare + 1
        edges = (np.arange(first, stop + 1) * timeline.step_s).astype("datetime64[s]")
        below = np.zeros(stop - first)
        for verdict, colour in VERDICT_COLOURS.items():
            top = below + [timeline.counts.get((slot, verdict), 0) for slot in range(first, stop)]
            steps = np.append(below, 0), np.append(top, 0)
            axes.fill_between(edges, *steps, step="post", color=colour, linewidth=0, label=verdict)
            below = top
        date_ticks(axes)
        axes.yaxis.set_major_locator(MaxNLocator(3, integer=True))
        newest = f", newest {sum(timeline.counts.values()):,} only" if timeline.cut_short else ""
        days = " to ".join(
            dict.fromkeys(str(edge.astype("datetime64[D]")) for edge in edges[[spare, -spare - 2]])
        )
        label = f"UTC{newest}" if is_narrow(figure) and newest else f"{days} (UTC){newest}"
        axes.set(
            xlim=edges[[0, -1]], ylim=(0, below.max() * 1.05), xlabel=label, ylabel=f"Per {timeline.step}"
        )
        axes.grid(False, axis="x")
        return key_above(axes)

    return Plot(draw, 1000, 150, framed=True)
