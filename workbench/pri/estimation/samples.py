"""The modes behind the labelled samples of one emitter."""

from workbench.pri.emitter import Mode
from workbench.pri.estimation.description import mode_of
from workbench.pri.estimation.excerpt import excerpt_of
from workbench.pri.estimation.search import search
from workbench.pulses import Trains


def estimate_modes(trains: Trains) -> list[Mode]:
    """The distinct modes, commonest first."""
    for train in trains:
        excerpt = excerpt_of([train.toa_us[:500]])
        if excerpt and len(excerpt) > 4 and (fit := search(excerpt)):
            return [mode_of(fit, excerpt, [train])]
    return []
