"""A table says nothing about the columns that it lacks, so their values are taken from an earlier state."""

from collections.abc import Collection

from workbench.intake.libraries.columns import ATTRIBUTE_MARK
from workbench.intake.libraries.rows import ABOUT_MODE
from workbench.library.emitters.differences import timing_of
from workbench.pri import KINDS, parse_emitter
from workbench.records import Data


def completed(definition: Data, earlier: Data, columns: Collection[str], whole: bool) -> Data:
    """`whole` says that `earlier` is the table's own past, whose modes it may have renamed."""
    modes, old = definition["modes"], {mode["name"]: mode for mode in earlier["modes"]}
    if whole and "mode" not in columns and len(modes) == len(old) == 1:
        modes = [modes[0] | {"name": next(iter(old))}]

    def filled(mode: Data) -> Data:
        """A new name with the timing of a mode that has gone is a rename."""
        if mode["name"] in old:
            return _mode(mode, old[mode["name"]], columns)
        gone = [each for name, each in old.items() if whole and name not in listed]
        tried = ((_mode(mode, each, columns), each) for each in gone)
        return next((new for new, each in tried if timing_of(new) == timing_of(each)), mode)

    listed = {mode["name"] for mode in modes}
    about = {field: value for field, value in earlier.items() if field not in columns}
    attributes = {
        key: text
        for key, text in earlier.get("attributes", {}).items()
        if ATTRIBUTE_MARK + key not in columns
    }
    inner = {"attributes": attributes | definition.get("attributes", {}), "modes": [*map(filled, modes)]}
    where = (
        f'Emitter "{definition["name"]}", with the values that it keeps for the columns that the table lacks'
    )
    return parse_emitter(about | definition | inner, where).as_data()


def _mode(mode: Data, earlier: Data, columns: Collection[str]) -> Data:
    unstated = {field for column, field in ABOUT_MODE.items() if column not in columns}
    kept = {field: value for field, value in earlier.items() if field in unstated}
    return kept | mode | {"pri": _pri(mode["pri"], earlier["pri"], columns)}


def _pri(pri: Data, earlier: Data, columns: Collection[str]) -> Data:
    intervals = {field: value for field, value in pri.items() if field.endswith("_us")}
    if "kind" not in columns and intervals.keys() <= earlier.keys():
        pri = pri | {"kind": earlier["kind"]}
    unstated = KINDS[pri["kind"]].model_fields.keys() - set(columns)
    if any(earlier.get(field) != value for field, value in intervals.items()):
        unstated.discard("prf_hz")  # The old rates are only another way to write the old intervals.
    return {field: value for field, value in earlier.items() if field in unstated} | pri
