"""Training models, and choosing among their versions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from workbench.errors import Advice, Command, NotFoundError, WorkbenchError, leave_out, see
from workbench.library.keywords import checked_name
from workbench.library.workspace import Workspace
from workbench.records import Model, Training
from workbench.store import (
    Transaction,
    emitters,
    journal,
    models,
    modes,
    samples,
    standing,
)
from workbench.store.models import Version
from workbench.text.wording import counted

if TYPE_CHECKING:
    from workbench.library.recognition.loaded_model import LoadedModel
    from workbench.plugin import Classifier, Extractor, State

BUILT_IN = "pri-match"
TOP_UP = 100  # Trains. The paper's accuracy levels off at about this many for each radar.


def train_model(
    workspace: Workspace,
    name: str,
    extractor: str | type[Extractor] | None = None,
    classifier: str | type[Classifier] | None = None,
    settings: Mapping[str, Any] | None = None,
    *,
    top_up: int | None = None,
) -> Training:
    """Build a model, or a new version of one: by default with `mean-shift` and `interval-tree`.

    An emitter with fewer than `top_up` samples (by default 100) gets the rest simulated, per mode.
    """
    from workbench.library.training.trainer import Trainer
    from workbench.plugin.pipeline import Pipeline

    name = checked_name(name, "a model")
    if name == BUILT_IN:
        raise WorkbenchError(f'"{BUILT_IN}" is built in, and needs no training. Choose another name.')
    extractor, classifier = (
        workspace.plugins.name_of(each) if each else None for each in (extractor, classifier)
    )
    pipeline = Pipeline.choose(workspace.plugins, extractor, classifier, settings)
    if top_up is not None and pipeline.classifier.learns_from == "modes":
        raise WorkbenchError(
            f"{pipeline.classifier.name} reads modes, not trains.",
            leave_out("--top-up"),
        )
    top_up = TOP_UP if top_up is None else top_up
    return Trainer(workspace.database, workspace.plugins, workspace.progress, name, pipeline, top_up).train()


def retrain(workspace: Workspace, name: str | None = None) -> list[Training]:
    """Bring one model up to date with the library, or every model."""
    with workspace.database.reading() as db:
        versions = models.listed(db) if name is None else [models.named(db, name)]
    return [_retrain(workspace, version) for version in versions]


def list_models(workspace: Workspace, *, every_version: bool = False, removed: bool = False) -> list[Model]:
    """The models, each at the version in use, or at `every_version`. Or those of `removed` ones."""
    with workspace.database.reading() as db:
        found = models.restorable(db) if removed else models.listed(db, every_version=every_version)
        return [_record(workspace, db, version) for version in found]


def get_model(workspace: Workspace, name: str | None = None, version: int | None = None) -> Model:
    """By default the default model, and its version in use."""
    with workspace.database.reading() as db:
        return _record(workspace, db, models.named(db, name, version))


def describe_model(workspace: Workspace, name: str | None = None, version: int | None = None) -> str:
    """What the model learned, for a person to read."""
    loaded, names = inspect_model(workspace, name, version)
    return loaded.pipeline.describe(loaded.learned.state, names)


def model_state(
    workspace: Workspace, name: str | None = None, version: int | None = None
) -> tuple[State, dict[int, str]]:
    """What the model learned, as its classifier keeps it, and the emitter that each label stands for."""
    loaded, names = inspect_model(workspace, name, version)
    return loaded.learned.state, names


def use_model(workspace: Workspace, name: str, version: int | None = None) -> Model:
    """Make a model the default. Its answers become the current ones."""
    with journal.changing(workspace.database) as db:
        chosen = models.named(db, name, version)
        models.put_in_use(db, chosen.model_id, chosen.number)
        models.make_default(db, chosen.model_id)
        standing.settle(db)
        journal.describe(db, "model", f"Made version {chosen.number} of {name} the default model.")
    return get_model(workspace, name)


def rollback_model(workspace: Workspace, name: str, version: int | None = None) -> Model:
    """Put another version in use: by default the one before. Later versions stay."""
    with journal.changing(workspace.database) as db:
        chosen = models.named(db, name, version)
        if version is None:
            earlier = [each for each in _versions_of(db, chosen) if each.number < chosen.number]
            if not earlier:
                raise WorkbenchError(f'Model "{name}" has no version before {chosen.number}.')
            chosen = earlier[-1]
        models.put_in_use(db, chosen.model_id, chosen.number)
        journal.describe(db, "model", f"Put version {chosen.number} of the model {name} in use.")
    return get_model(workspace, name)


def remove_model(workspace: Workspace, name: str, version: int | None = None) -> None:
    """Remove a model, which can be restored until `prune`, or delete one old version. Answers stay."""
    with journal.changing(workspace.database) as db:
        chosen = models.named(db, name, version)
        if name == BUILT_IN:
            raise WorkbenchError(f'"{BUILT_IN}" is built in, and cannot be removed.')
        if version is not None and chosen.in_use:
            raise WorkbenchError(
                f'Version {version} of "{name}" is in use. Roll back, or remove the whole model.'
            )
        if version is None and chosen.default:
            raise WorkbenchError(
                f'"{name}" is the default model.',
                Advice("First run: %s", Command(f"workbench model use {BUILT_IN}")),
            )
        if version is None:
            models.put_in_use(db, chosen.model_id, None)
            journal.describe(db, "model", f"Removed the model {name}.")
        else:
            models.remove(db, [chosen.id])
            journal.describe(db, "model", f"Deleted version {version} of the model {name}.", final=True)
            journal.touch(db, "model", [chosen.model_id])


def restore_model(workspace: Workspace, name: str, version: int | None = None) -> Model:
    """Bring back a removed model with all its versions, and put one in use: by default the newest."""
    with journal.changing(workspace.database) as db:
        own = [each for each in models.restorable(db) if each.name == name]
        if not own:
            raise NotFoundError(f'There is no removed model "{name}".', see("workbench model list --removed"))
        models.put_in_use(db, own[-1].model_id, own[-1].number)
        models.put_in_use(db, own[-1].model_id, models.named(db, name, version).number)
        journal.describe(db, "model", f"Restored the model {name}.")
    return get_model(workspace, name)


def _retrain(workspace: Workspace, version: Version) -> Training:
    from workbench.library.training.recipes import pipeline_of
    from workbench.library.training.trainer import NO_TRAINING_NEEDED, Trainer

    if not version.recipe.training:
        return Training(version.name, version.number, "current", NO_TRAINING_NEEDED)
    pipeline, top_up = pipeline_of(version, workspace.plugins), version.recipe.training["top_up"]
    return Trainer(
        workspace.database, workspace.plugins, workspace.progress, version.name, pipeline, top_up
    ).retrain(version)


def inspect_model(
    workspace: Workspace, name: str | None, number: int | None
) -> tuple[LoadedModel, dict[int, str]]:
    from workbench.library.recognition.loaded_model import LoadedModel

    with workspace.database.reading() as db:
        version, revision, names = (
            models.named(db, name, number),
            emitters.library_revision(db),
            emitters.names(db),
        )
    return LoadedModel.load(workspace.database, workspace.plugins, version, revision), names


def how_far_behind(workspace: Workspace, db: Transaction, version: Version) -> str | None:
    """What has changed since this version was trained: in the library, or in its plugins' code."""
    recipe = version.recipe
    if not recipe.training:
        return None
    from workbench.library.training.recipes import changed_code

    counts = {
        "emitter": modes.emitters_changed(db, recipe.library_revision),
        "sample": samples.changed_since(db, recipe.sample_revision),
    }
    changed = " and ".join(counted(count, thing) for thing, count in counts.items() if count)
    reasons = (
        changed and f"{changed} changed since it was trained",
        changed_code(version, workspace.plugins),
    )
    return "; ".join(filter(None, reasons)) or None


def _unavailable(workspace: Workspace, version: Version) -> str | None:
    if not version.recipe.training:
        return None
    from workbench.library.training.recipes import missing_plugins

    missing = missing_plugins(version, workspace.plugins)
    return f'the plugin "{missing[0]}" is not installed' if missing else None


def _record(workspace: Workspace, db: Transaction, version: Version) -> Model:
    recipe = version.recipe
    return Model(
        name=version.name,
        version=version.number,
        extractor=recipe.extractor,
        classifier=recipe.classifier,
        settings=recipe.settings,
        default=version.default and version.in_use,
        in_use=version.in_use,
        behind=_unavailable(workspace, version) or how_far_behind(workspace, db, version),
        training=recipe.training,
        library_revision=recipe.library_revision if recipe.training else emitters.library_revision(db),
        trained_at=version.trained_at,
        trained_by=version.trained_by,
    )


def _versions_of(db: Transaction, one: Version) -> list[Version]:
    return [each for each in models.listed(db, every_version=True) if each.model_id == one.model_id]


def model_names(workspace: Workspace) -> list[str]:
    """The default model first. Unlike `models`, this does not work out how far behind each one is."""
    with workspace.database.reading() as db:
        return [each.name for each in sorted(models.listed(db), key=lambda each: not each.default)]
