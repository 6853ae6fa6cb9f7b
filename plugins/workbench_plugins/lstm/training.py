"""Training on short windows drawn at random: the cost depends on the steps, not on the number of pulses."""

import numpy as np
import torch

from workbench.errors import WorkbenchError
from workbench.pulses import Ints, Trains, offsets_of
from workbench_plugins.exemplars.order import canonical_order, places_in_class
from workbench_plugins.lstm.network import Network, windows

BATCH = 64
LEAST_STEPS, STEPS_A_CLASS = 200, 25
PEAK_RATE = 0.02
LONGEST_GRADIENT = 1.0  # A recurrent network's gradient now and then explodes.
MOST_KEPT = 100  # Samples of a class, to mark its reach.


def train(
    trains: Trains, labels: Ints, units: int, window: int, steps: int | None, seed: int
) -> tuple[Network, Trains, Ints]:
    """The network, whose classes are in the order of their labels, and some of its samples with theirs."""
    order = canonical_order((train.toa_us for train in trains), labels)
    order = order[trains.lengths[order] > 1]
    if not len(order):
        raise WorkbenchError('Classifier "lstm" needs a sample of two pulses or more. Add longer samples.')
    sizes = np.unique(labels[order], return_counts=True)[1]
    firsts, rng = offsets_of(sizes), np.random.default_rng(seed)
    steps = steps or LEAST_STEPS + STEPS_A_CLASS * len(sizes)
    network = _untrained(units, len(sizes), window, rng)
    optimiser = torch.optim.Adam(network.parameters())
    for step in range(steps):
        classes = rng.integers(len(sizes), size=BATCH)  # Evenly, however many samples each class has.
        owners = order[firsts[classes] + rng.integers(sizes[classes])]
        starts = rng.integers((trains.lengths[owners] - window).clip(min=1))
        scores = network(*windows(trains, owners, starts, window))
        optimiser.zero_grad()
        torch.autograd.backward(torch.nn.functional.cross_entropy(scores, torch.from_numpy(classes)))
        torch.nn.utils.clip_grad_norm_(network.parameters(), LONGEST_GRADIENT)
        optimiser.param_groups[0]["lr"] = PEAK_RATE * (1 - step / steps)
        optimiser.step()
    kept = order[places_in_class(labels[order]) < MOST_KEPT]
    return network, trains.take(kept), labels[kept]


def _untrained(units: int, classes: int, window: int, rng: np.random.Generator) -> Network:
    """PyTorch's usual first weights, but not from its generator, which every thread shares."""
    network = Network(units, classes, window)
    for weights in network.parameters():
        weights.data = torch.from_numpy(rng.uniform(-1, 1, weights.shape) / np.sqrt(units)).float()
    return network
