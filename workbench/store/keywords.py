"""The keywords of a query, as a caller gives them."""

from collections.abc import Mapping
from typing import Any, TypeVar, cast

from workbench.errors import no_such

Keywords = TypeVar("Keywords", bound=Mapping[str, Any])


def stated(given: Keywords, kind: Any, what: str) -> Keywords:
    """Those that are not None. A name that the TypedDict `kind` lacks is an error, so no filter is lost."""
    for name in given.keys() - kind.__optional_keys__:
        raise no_such(what, name, kind.__optional_keys__)
    return cast(Keywords, {name: value for name, value in given.items() if value is not None})
