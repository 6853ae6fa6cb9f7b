"""Groups of trains that look like one radar."""

from typing import NamedTuple

import numpy as np

from workbench.pri.ambiguity import clashes
from workbench.pri.emitter import Mode
from workbench.pri.estimation import estimate
from workbench.pulses import Ints, Trains

FEWEST_MEMBERS = 3


class Group(NamedTuple):
    members: Ints
    """Indices of trains, ascending."""
    mode: Mode


def group_trains(trains: Trains) -> list[Group]:
    """The groups, largest first. Trains that fit none are left out."""
    found = {index: result.mode for index, result in enumerate(estimate(trains)) if result.mode}
    indices, modes = list(found), list(found.values())
    alike = [{place} for place in range(len(modes))]
    for first, second, _ in clashes([mode.model_copy(update={"rf_mhz": ()}) for mode in modes]):
        alike[first].add(second)
        alike[second].add(first)
    groups, taken = [], set[int]()
    for place in sorted(range(len(modes)), key=lambda place: -len(alike[place])):
        if place not in taken and len(members := alike[place] - taken) >= FEWEST_MEMBERS:
            groups.append(Group(np.array([indices[member] for member in sorted(members)]), modes[place]))
            taken |= members
    return sorted(groups, key=lambda group: -len(group.members))
