"""The files that a bulk recognition is about."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from workbench.errors import WorkbenchError
from workbench.intake.intercepts import Layout
from workbench.intake.plugins import companions_of, holds_samples
from workbench.plugin.registry import Registry
from workbench.runtime.paths import legible

FEWEST_IN_SERIES, FILES_SIZED = 8, 1000
BYTES_A_PULSE = 45  # In a CSV file with all five columns.

Skipped = Iterable[str | os.PathLike[str] | None]
"""Files that hold no pulses: the library, and a listening table."""


class Task(NamedTuple):
    path: str
    source: str
    """The name to store. Empty for the file's own."""
    resume: bool


def tasks_in(
    paths: Iterable[str | os.PathLike[str]], resume: bool, skip: Skipped, registry: Registry
) -> list[Task]:
    """Each file, and each folder's files at any depth, by name.

    Left out are hidden files, those to `skip`, and any file that is read as part of another.
    """
    tasks = []
    for given in (os.fspath(path) for path in paths):
        if not (folder := Path(given)).is_dir():
            tasks.append(Task(given, "", resume and folder.is_file()))
            continue
        if not (files := files_in(folder, skip)):
            raise WorkbenchError(f"{given}: this folder holds no files.")
        tasks += [Task(str(file), file.relative_to(folder).as_posix(), True) for file in files]
    parts = {part.resolve() for task in tasks for part in companions_of(Path(task.path), registry)}
    tasks = [task for task in tasks if Path(task.path).resolve() not in parts] if parts else tasks
    return [task._replace(source=legible(task.source)) for task in _named_apart(tasks)]


def recorded_pulses(tasks: list[Task], registry: Registry, layout: Layout) -> float:
    """Roughly, from the files' sizes. 0 for I/Q, and for a few files, which may be tables of trains."""
    paths = [path for task in tasks[:FILES_SIZED] if (path := Path(task.path)).is_file()]
    if len(paths) < FEWEST_IN_SERIES or holds_samples(paths[0], registry, layout):
        return 0
    return sum(path.stat().st_size for path in paths) / BYTES_A_PULSE


def files_in(folder: Path, skip: Skipped) -> list[Path]:
    skipped = {str(Path(each).resolve()) for each in skip if each}
    return [file for file in sorted(folder.rglob("*")) if file.is_file() and _wanted(file, folder, skipped)]


def _named_apart(tasks: list[Task]) -> list[Task]:
    """Files that would be stored under one name keep their paths, from the folder that they all share."""
    files = [(task.source or Path(task.path).name, Path(task.path).resolve()) for task in tasks]
    namesakes: dict[str, list[Path]] = {}
    for name, path in set(files):
        namesakes.setdefault(name, []).append(path)
    shared = {name: os.path.commonpath(paths) for name, paths in namesakes.items() if len(paths) > 1}
    return [
        task._replace(source=path.relative_to(shared[name]).as_posix()) if name in shared else task
        for task, (name, path) in zip(tasks, files, strict=True)
    ]


def _wanted(file: Path, folder: Path, skipped: set[str]) -> bool:
    hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
    return not hidden and not (
        skipped and str(file.resolve()).removesuffix("-wal").removesuffix("-shm") in skipped
    )
