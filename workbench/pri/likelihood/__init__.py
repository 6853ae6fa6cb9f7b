"""How much likelier is a train under a mode, with losses and clutter, than under clutter alone?

| Step                                                | Modules                                   |
|-----------------------------------------------------|-------------------------------------------|
| Modes as arrays                                     | catalogue, cycle, ranges                  |
| The pulses to look at                               | excerpt                                   |
| The modes worth scoring                             | shortlist, pairs                          |
| Scoring a mode whose intervals come in turn         | tracking, segments, refit                 |
| Scoring a mode whose intervals are drawn afresh     | links, renewal                            |
| Scoring RF and PW                                   | bands                                     |
| Whether the best mode really fits                   | misfit, repetition                        |
| Putting it together                                 | scoring, search, matching, verdicts       |
| A radar that changes mode from pass to pass         | passes                                    |

Scores are natural logs of likelihood ratios. The names below are fetched lazily, so that `catalogue_of`
does not import Numba.
"""

from typing import TYPE_CHECKING

from workbench.lazy import lazy_exports

if TYPE_CHECKING:
    from workbench.pri.likelihood.alignment import Alignment, align
    from workbench.pri.likelihood.catalogue import Catalogue, catalogue_of
    from workbench.pri.likelihood.matching import match
    from workbench.pri.likelihood.passes import by_passes
    from workbench.pri.likelihood.verdicts import judge

__all__ = ["Alignment", "Catalogue", "align", "by_passes", "catalogue_of", "judge", "match"]

__getattr__ = lazy_exports(
    {
        "Alignment": f"{__name__}.alignment",
        "align": f"{__name__}.alignment",
        "Catalogue": f"{__name__}.catalogue",
        "catalogue_of": f"{__name__}.catalogue",
        "by_passes": f"{__name__}.passes",
        "judge": f"{__name__}.verdicts",
        "match": f"{__name__}.matching",
    }
)
