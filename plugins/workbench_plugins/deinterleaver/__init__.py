"""The default deinterleaver."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from workbench.plugin import Deinterleaver, Splitter, hookimpl
from workbench.pri import Mode


class Tracks(Deinterleaver):
    """Follows each radar by its carrier, width, bearing and timing."""

    name: ClassVar[str] = "tracks"

    def start(self, modes: Callable[[], Sequence[Mode]]) -> Splitter:
        from workbench_plugins.deinterleaver.recording import Recording

        return Recording(modes).split


@hookimpl
def workbench_deinterleavers() -> list[type[Deinterleaver]]:
    return [Tracks]
