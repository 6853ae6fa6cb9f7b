"""One feed's way into the library: closed windows are saved for good, and the open one again and again."""

import math
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from workbench.intake.live.feeds import CHECKED_BYTES, Feed, FileFeed, Piece, Position
from workbench.intake.sorting import in_order
from workbench.intake.windows import WINDOW_NS, Cutter, Recording, Window, mark_of
from workbench.pulses.listening import within
from workbench.records import Recognition
from workbench.store import Database, Transaction, watched
from workbench.store.watched import Bookmark

# The open window is looked at after a pause of so many times what the last look cost, within these bounds.
PAUSE_RATIO, SHORTEST_PAUSE_S, LONGEST_PAUSE_S = 8, 0.2, 0.5
LEAST_RATIO = 2  # On a machine too slow for those bounds, so that it still keeps up.

Save = Callable[[list[Window], Callable[[Transaction, list[Recognition]], None]], list[Recognition]]
"""Recognises and saves windows, and gives the results to the function within the same transaction."""


class _Start(NamedTuple):
    """Where a piece of a file begins, in the file and in time."""

    position: Position
    first_ns: int
    last_ns: int


class Stream:
    def __init__(self, feed: Feed, site: str | None) -> None:
        self.feed, self.last_came = feed, time.monotonic()
        self._site, self._cutter, self._closed = site, Cutter(), list[pl.DataFrame]()
        self._mark: str | None = None
        self._starts: deque[_Start] = deque()
        self._resumed_at_ns: int | None = None
        self._shift_ns = 0
        self._closed_s = -math.inf  # The listening up to then is saved for good.
        self._provisional: list[int] = []
        self._unsaved, self._next_look = False, 0.0

    def resume(self, database: Database, size: int) -> bool:
        """Go on from where a file was left, if it was read before. False if all of it has been saved."""
        assert isinstance(self.feed, FileFeed)
        with database.reading() as db:
            left = watched.bookmark(db, key) if (key := self._key()) else None
        if left and self.feed.digest_before(left.saved_bytes) == left.state["digest"]:
            if left.saved_bytes == size:
                return False
            self.feed.go_to(Position(left.closed_bytes, left.closed_lines))
            self._mark, self._resumed_at_ns = left.state["mark"], left.state["first_ns"]
            self._provisional = left.state["provisional"]
        return True

    def add(self, piece: Piece, save: Save) -> list[Recognition]:
        """Gives what had to be saved first, if the receiver's clock has started again."""
        pulses, results, self.last_came = in_order(piece.pulses, "toa_ns"), [], time.monotonic()
        if self._resumed_at_ns is not None:  # A clock that wraps, or adds up intervals, has lost its count.
            self._shift_ns, self._resumed_at_ns = self._resumed_at_ns - pulses["toa_ns"][0], None
        if self._shift_ns:
            pulses = pulses.with_columns(pl.col("toa_ns") + self._shift_ns)
        if len(held := self._cutter.open) and pulses["toa_ns"][-1] < held["toa_ns"][0] - WINDOW_NS:
            results = self.save(save, everything=True)
            self._cutter, self._mark, self._provisional, self._starts = Cutter(), None, [], deque()
        self._starts.append(_Start(piece.start, pulses["toa_ns"][0], pulses["toa_ns"][-1]))
        self._closed += self._cutter.add(pulses)
        self._unsaved = True
        return results

    def save(self, save: Save, everything: bool = False) -> list[Recognition]:
        """Whatever is due. While the feed is behind, the open window can wait."""
        is_due = not self.feed.behind and time.monotonic() >= self._next_look
        # The provisional trains reach into what is now the open window, so that must be replaced too.
        with_open = self._unsaved and (everything or is_due or bool(self._closed and self._provisional))
        if not (frames := self._closed + [self._cutter.open] * with_open):
            return []
        self._mark, began = self._mark or mark_of(frames[0]), time.monotonic()
        recording = self._recording(self._mark, frames, with_open)
        open_from_us, provisional = self._cutter.open["toa_ns"][0] / 1000 - 1, list[int]()

        def tidy(db: Transaction, results: list[Recognition]) -> None:
            watched.discard(db, self._provisional)
            provisional[:] = [each.id for each in results if each.id and each.first_toa_us >= open_from_us]
            self._note_progress(db, with_open, provisional)

        results = save([Window(recording, frame) for frame in frames], tidy)
        cost_s = (time.monotonic() - began) / len(frames)
        pause_s = max(min(PAUSE_RATIO * cost_s, LONGEST_PAUSE_S), SHORTEST_PAUSE_S, LEAST_RATIO * cost_s)
        self._closed_s = self._cutter.open["toa_ns"][0] / 1e9 if self._closed else self._closed_s
        self._closed, self._provisional, self._next_look = [], provisional, time.monotonic() + pause_s
        self._unsaved &= not with_open
        return results

    def _recording(self, mark: str, frames: list[pl.DataFrame], with_open: bool) -> Recording:
        feed, span_ns = self.feed, (frames[0]["toa_ns"][0], frames[-1]["toa_ns"][-1])
        captures = feed.captures.listening() if feed.captures else None
        return Recording(
            *(feed.name, feed.plugins, {}, feed.table.dated, mark, *span_ns),
            captures=None if captures is None else within(captures, self._closed_s, math.inf),
            next_ns=None if with_open else self._cutter.open["toa_ns"][0],
        )

    def _note_progress(self, db: Transaction, with_open: bool, provisional: list[int]) -> None:
        while self._starts[0].last_ns < self._cutter.open["toa_ns"][0]:
            self._starts.popleft()
        if isinstance(self.feed, FileFeed) and (key := self._key()):
            (closed_bytes, closed_lines), first_ns, _ = self._starts[0]
            saved_bytes = self.feed.position.bytes if with_open else closed_bytes
            state = {"digest": self.feed.digest_before(saved_bytes), "mark": self._mark, "first_ns": first_ns}
            watched.put(
                db,
                Bookmark(key, closed_bytes, saved_bytes, closed_lines, {**state, "provisional": provisional}),
            )

    def _key(self) -> str | None:
        """By which a file is known under any name. A very small one has none, and is read again."""
        assert isinstance(self.feed, FileFeed)
        top = self.feed.digest_before(CHECKED_BYTES)
        return top and f"{top} {self._site or ''}"
