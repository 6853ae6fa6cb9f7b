"""Putting stored trains on tracks. Only their neighbours in time are read, so the cost stays the same."""

from collections.abc import Collection, Iterable, Sequence
from itertools import groupby

import numpy as np

from workbench.pulses import Ints
from workbench.radar.association import NO_TRACK, Group, associate, blocks_of
from workbench.radar.comparisons import WIDEST_BAND
from workbench.radar.likelihood import odds_between
from workbench.radar.state import NO_EMITTER, States, from_bytes, joined, shifted
from workbench.store import Transaction, decisions, sightings, tracks
from workbench.store.sightings import Place
from workbench.store.tallies import recount, signatures_of

NEAR_S = 180.0  # New trains are weighed against the stored ones within this time of them.
YOUNG = 6  # Trains. Until it has this many, a track may yet turn out to be a radar that has come back.


def take_in(
    db: Transaction,
    place: Place,
    signatures: States,
    train_ids: Sequence[int],
    changed: Collection[int] = (),
) -> None:
    """Give a run's trains their tracks. `changed` are earlier trains whose current answer may now be another.

    Those still count while the new ones are placed, so that a train follows the one that it replaces.
    """
    earlier = {each.train_id: each for each in sightings.of_trains(db, changed)}
    here = {id for id, each in earlier.items() if each.place[:2] == place[:2]}
    moved = [each for each in earlier.values() if each.train_id not in here and each.track_id]
    heirlooms = _decided_among(db, moved, place)
    if new := [row for row, id in enumerate(train_ids) if id not in here]:
        sightings.enter(db, place, [train_ids[row] for row in new], signatures[new])
    loose = [row for row, id in enumerate(train_ids) if id not in here or not earlier[id].track_id]
    ids = np.array(train_ids, np.int64)
    _assign(db, place, signatures[loose], ids[loose], changed)
    for old_id, theirs in heirlooms:
        rows = np.arange(len(signatures) + len(theirs))
        odds = odds_between(joined(signatures, theirs), rows[len(signatures) :], rows[: len(signatures)])
        (heir,) = sightings.of_trains(db, [int(ids[odds.max(axis=0).argmax()])])
        if heir.track_id and not tracks.states(db, [heir.track_id])[heir.track_id].decided:
            decisions.hand_on(db, old_id, heir.track_id)


def assign_strays(db: Transaction, train_ids: Iterable[int]) -> None:
    """Try again those of these trains that are on no track."""
    strays = [each for each in sightings.of_trains(db, train_ids) if not each.track_id]
    for place, own in groupby(strays, lambda each: each.place):
        if rows := sightings.counted(db, (each.train_id for each in own)):
            _assign(db, place, signatures_of(rows), np.array([row.train_id for row in rows]), ())


def _assign(
    db: Transaction, place: Place, signatures: States, train_ids: Ints, changed: Collection[int]
) -> None:
    blocks = blocks_of(signatures)
    for block in blocks:
        moves = _moves(db, place, signatures[block], train_ids[block].tolist())
        recount(db, [*train_ids[block].tolist(), *(changed if block is blocks[-1] else ())], moves)
    if not blocks:
        recount(db, changed)


def _moves(db: Transaction, place: Place, fresh: States, train_ids: list[int]) -> dict[int, int | None]:
    """The track of each train that gets one, or another one. Tracks are founded and merged on the way."""
    span = float(fresh["start_s"].min()) - NEAR_S, float(fresh["end_s"].max()) + NEAR_S
    own = set(train_ids)
    near = [row for row in sightings.neighbours(db, place, *span) if row.train_id not in own]
    signatures, train_ids = joined(fresh, signatures_of(near)), train_ids + [row.train_id for row in near]
    labels = np.array([NO_TRACK] * len(fresh) + [row.track_id or NO_TRACK for row in near])
    states = tracks.states(db, set(labels.tolist()))
    groups = associate(signatures, labels, np.arange(len(fresh)), {id for id in states if states[id].decided})
    if young := [group for group in groups if sum(states[id].trains for id in group.tracks) < YOUNG]:
        groups = _with_returns(db, place, signatures, labels, groups, young)
        states = tracks.states(db, {id for group in groups for id in group.tracks})

    moves: dict[int, int | None] = {}
    new_ids = iter(sightings.found_tracks(db, place, sum(not group.tracks for group in groups)))
    for group in groups:
        track_id, *absorbed = sorted(group.tracks, key=lambda id: (not states[id].decided, id)) or [
            next(new_ids)
        ]
        moves |= {
            train_ids[row]: track_id for row in group.rows if row < len(labels) and labels[row] == NO_TRACK
        }
        if absorbed:
            moves |= {row.train_id: track_id for row in tracks.members(db, absorbed)}
            decisions.absorb(db, absorbed, track_id)
    return moves


def _with_returns(
    db: Transaction,
    place: Place,
    signatures: States,
    labels: Ints,
    groups: list[Group],
    young: list[Group],
) -> list[Group]:
    """The groups again, once the young ones have been compared with the tracks of other times."""
    rows = np.array([row for group in young for row in group.rows])
    carriers_mhz, emitters = signatures["rf_mhz"][rows, 0, 0], set(signatures["emitter"][rows].tolist())
    likely = [
        id
        for id, emitter_id, rf_mhz in tracks.remembered(db, place)
        if (emitter_id is None or not emitters.isdisjoint((emitter_id, NO_EMITTER)))
        and not (rf_mhz and (np.abs(np.log(carriers_mhz / rf_mhz[0])) > np.log(WIDEST_BAND)).all())
    ]
    if not likely:
        return groups
    kept = [(id, from_bytes(blob)) for id, blob in tracks.exemplars(db, likely)]
    labels = np.concatenate([labels, *(np.full(len(exemplars), id) for id, exemplars in kept)])
    decided = {id for id, state in tracks.states(db, set(labels.tolist())).items() if state.decided}
    return associate(joined(signatures, *(exemplars for _, exemplars in kept)), labels, rows, decided, groups)


def _decided_among(
    db: Transaction, moved: list[sightings.Sighting], place: Place
) -> list[tuple[int, States]]:
    """Each track that a person has decided about, with its trains among these, on the new clock."""
    states = tracks.states(db, {each.track_id for each in moved if each.track_id})
    found = []
    for id in (id for id, state in states.items() if state.decided):
        own = [each for each in moved if each.track_id == id]
        if rows := sightings.counted(db, (each.train_id for each in own)):
            found.append((id, shifted(signatures_of(rows), (place.zero_ns - own[0].place.zero_ns) / 1e9)))
    return found
