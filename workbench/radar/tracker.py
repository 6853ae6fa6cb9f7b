"""Tracks in memory, for recordings that are not saved."""

import numpy as np

from workbench.pulses import Ints
from workbench.radar.association import NO_TRACK, associate, blocks_of
from workbench.radar.state import States, blank, joined
from workbench.radar.summary import LATEST_KEPT, exemplars_among


class Tracker:
    """It remembers of each track what a library does, so its memory grows only with the number of tracks."""

    def __init__(self) -> None:
        self._exemplars: dict[int, States] = {}
        self._strays, self._stray_rows = blank(0), np.empty(0, np.int64)
        self._tracks, self._heirs = list[int](), list[int]([NO_TRACK])

    def add(self, trains: States) -> Ints:
        """The track of each of these later trains, from 1, or NO_TRACK."""
        first = len(self._tracks)
        self._tracks += [NO_TRACK] * len(trains)
        for block in blocks_of(trains):
            self._add_block(joined(trains[block], self._strays), np.append(first + block, self._stray_rows))
        return np.array(self._heirs)[self._tracks[first:]]

    def _add_block(self, loose: States, rows: Ints) -> None:
        trains = joined(loose, *self._exemplars.values())
        labels = np.repeat([NO_TRACK, *self._exemplars], [len(loose), *map(len, self._exemplars.values())])
        left = np.ones(len(loose), bool)
        groups = associate(trains, labels, np.arange(len(loose) - len(self._strays)))
        for group in sorted(groups, key=lambda group: trains["start_s"][group.rows].min()):
            if not group.tracks:
                self._heirs.append(len(self._heirs))
            track, *absorbed = sorted(group.tracks) or self._heirs[-1:]
            for other in absorbed:
                self._heirs = [track if heir == other else heir for heir in self._heirs]
                del self._exemplars[other]
            self._exemplars[track] = exemplars_among(trains[group.rows])
            for row in (row for row in group.rows if row < len(loose)):
                self._tracks[rows[row]], left[row] = track, False
        latest = np.flatnonzero(left)[loose["end_s"][left].argsort()[-4 * LATEST_KEPT :]]
        self._strays, self._stray_rows = loose[latest], rows[latest]


def members_of(trains: States) -> list[list[int]]:
    """The rows of each track, in the order first heard."""
    tracks = Tracker().add(trains)
    members = [np.flatnonzero(tracks == track).tolist() for track in np.unique(tracks[tracks != NO_TRACK])]
    return sorted(members, key=lambda rows: trains["start_s"][rows].min())
