"""PRI models from pulses, with no library. docs/methods/estimation.md describes the method."""

from workbench.pri.estimation.estimates import Estimate, estimate

__all__ = ["Estimate", "estimate"]
