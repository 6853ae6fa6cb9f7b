"""The checks of any plugin that gives one result for each train of a batch."""

from copy import deepcopy
from typing import Any

import numpy as np

from workbench.plugin.conformance import radars
from workbench.plugin.conformance.checks import CLOSE, Checks, expect
from workbench.pulses import Floats, Train, Trains

Outcome = tuple[Any, Floats]
"""One train's result: the part that must repeat exactly, and the part that may differ by rounding."""


def expect_same(first: list[Outcome], second: list[Outcome], when: str) -> None:
    for (exact, figures), (other, others) in zip(first, second, strict=True):
        same = exact == other and figures.shape == others.shape and np.allclose(figures, others, **CLOSE)
        expect(same, f"A train's result changes {when}.")


def expect_untouched(given: Any, copy: Any) -> None:
    """`given` is a Train, Trains or Vectors that the plugin has seen, and `copy` is how it was before."""
    for name, before in vars(copy).items():
        same = before is None or np.array_equal(getattr(given, name), before, equal_nan=True)
        expect(same, f"It overwrote the {name} that it was given. Work on a copy.")


class BatchChecks(Checks):
    def outcomes(self, trains: Trains) -> list[Outcome]:
        raise NotImplementedError

    def outcomes_of(self, trains: list[Train]) -> list[Outcome]:
        return self.outcomes(Trains.of(trains))

    def check_determinism(self) -> None:
        """The same trains give the same results."""
        trains = radars.assorted()
        expect_same(self.outcomes_of(trains), self.outcomes_of(trains), "from one call to the next")

    def check_order_independence(self) -> None:
        """A train's result does not depend on its place in the batch."""
        trains = radars.assorted()
        backwards = self.outcomes_of(trains[::-1])
        expect_same(self.outcomes_of(trains), backwards[::-1], "with the order of the batch")

    def check_batch_independence(self) -> None:
        """A train's result is the same alone as among others."""
        trains = radars.assorted()
        alone = [self.outcomes_of([train])[0] for train in trains]
        expect_same(self.outcomes_of(trains), alone, "when it is alone in its batch")

    def check_empty_and_tiny_trains(self) -> None:
        """It takes an empty batch, and trains of no, one or two pulses."""
        self.outcomes_of([])
        trains = [*radars.tiny(), radars.assorted()[0], *radars.tiny()]
        alone = [self.outcomes_of([train])[0] for train in trains]
        expect_same(self.outcomes_of(trains), alone, "beside empty and tiny trains")

    def check_input_untouched(self) -> None:
        """It does not write to what it is given."""
        trains = Trains.of(radars.assorted())
        copy = deepcopy(trains)
        self.outcomes(trains)
        expect_untouched(trains, copy)
