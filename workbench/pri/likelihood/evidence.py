"""Small pieces of statistics."""

import math

from workbench.compiled import inner


@inner
def surprise(count: float, expected: float) -> float:
    """The log likelihood ratio for a Poisson count that is above its expectation. Otherwise 0."""
    if count <= expected:
        return 0.0
    return count * math.log(count / expected) - count + expected


@inner
def binomial_fit(hits: float, trials: float) -> float:
    """The log likelihood of hits and misses at their own rate."""
    if hits <= 0 or hits >= trials:
        return 0.0
    return hits * math.log(hits / trials) + (trials - hits) * math.log(1 - hits / trials)


@inner
def beyond_chance(gain: float, parameters: float) -> float:
    """About −log of the chance that fitting needless parameters gains this much log likelihood."""
    shape = parameters / 2
    return gain - shape - shape * math.log(gain / shape) if 0 < shape < gain else 0.0


@inner
def chance_within(value: float, half_width: float, deviation: float) -> float:
    """The chance that a Gaussian around `value` falls within ±`half_width` of zero."""
    scale = 1 / (math.sqrt(2.0) * deviation)
    return (math.erfc((abs(value) - half_width) * scale) - math.erfc((abs(value) + half_width) * scale)) / 2
