"""The one error that users meet, and the parts that its messages, and those of warnings, are made of.

A message holds each option and command that it names as data. `str` gives what a terminal prints, and
`workbench.web.messages` words the same parts for a page.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from pydantic import ValidationError

MOST_CHOICES_LISTED = 12
COMPLAINTS = {
    "extra_forbidden": "no such field",
    "missing": "this field is required",
    "literal_error": "must be {expected}",
    "greater_than": "must be above {gt:g}",
    "greater_than_equal": "must be at least {ge:g}",
    "less_than": "must be below {lt:g}",
    "less_than_equal": "must be at most {le:g}",
    "too_short": "needs at least {min_length:,}",
    "too_long": "may have at most {max_length:,}",
    **dict.fromkeys(("float_parsing", "float_type", "finite_number"), "must be a number"),
    **dict.fromkeys(
        ("int_parsing", "int_type", "int_from_float", "int_parsing_size"), "must be a whole number"
    ),
    **dict.fromkeys(("bool_parsing", "bool_type"), "must be true or false"),
    **dict.fromkeys(("string_type", "string_unicode"), "must be text"),
    **dict.fromkeys(("tuple_type", "list_type"), "must be a list"),
    **dict.fromkeys(
        ("dict_type", "model_type", "model_attributes_type"), "must have fields, each with a value"
    ),
}
"""Plain words for each type of Pydantic's errors."""


@dataclass(frozen=True)
class Command:
    """A command that a message names, as in `Command("workbench track list")`."""

    line: str

    def __str__(self) -> str:
        return self.line


@dataclass(init=False, unsafe_hash=True)
class Option:
    """An option that a message names, as in `Option("--unit", "toa=us")`. Several values are alternatives."""

    flag: str
    values: tuple[object, ...]

    def __init__(self, flag: str, *values: object) -> None:
        self.flag, self.values = flag, values

    def __str__(self) -> str:
        return " or ".join(f"{self.flag} {value}" for value in self.values) or self.flag


class Pass(Option):
    """An option with its verb: "pass --unit toa=us" in a terminal, and "set “Units” to toa=us" on a page."""

    def __str__(self) -> str:
        return f"pass {super().__str__()}"


@dataclass(init=False, unsafe_hash=True)
class Message:
    """Text that names options or commands. Its parts fill its template as they do in `logging`."""

    template: str
    parts: tuple[object, ...]

    def __init__(self, template: str, *parts: object) -> None:
        self.template, self.parts = template, parts

    def __str__(self) -> str:
        return self.template % self.parts if self.parts else self.template


class Advice(Message):
    """A sentence or a clause that says what to do, as in `Advice("If it is raw, %s.", Pass("--samples"))`.

    A page leaves it out if it names a command, or an option that no form has.
    """

    def __str__(self) -> str:
        text = super().__str__()
        return text[:1].upper() + text[1:]


Words = str | Message


class WorkbenchError(Exception):
    """A problem that the user can fix. Its message is one line: where, what, and what to do next."""

    problem: Words
    """Where, and what went wrong."""
    advice: tuple[Words, ...]
    """What to do next, in whole sentences."""

    def __init__(self, problem: Words = "", *advice: Words) -> None:
        self.problem, self.advice = problem, advice
        super().__init__(str(self.message))

    @property
    def message(self) -> Message:
        """The problem and then the advice. As text, it is `str(error)`."""
        return spaced(self.problem, *self.advice)

    def within(self, where: str) -> Self:
        """An error of the same type and advice, whose message starts with a place such as a file's name."""
        return type(self)(Message("%s: %s", where, self.problem), *self.advice)


class NotFoundError(WorkbenchError):
    """The thing that was asked for by name or number does not exist."""


class DatabaseError(WorkbenchError):
    """The library's database is out of reach, busy or damaged. What was asked of it may be quite right."""


class OutOfReachError(DatabaseError):
    """The database's server is away, or another writer holds it. The same thing may succeed later."""


class FieldError(WorkbenchError):
    """One value is at fault. A form shows `plain` beside its `field`, where a command prints the message."""

    def __init__(self, problem: Words, *advice: Words, field: str = "", plain: str = "") -> None:
        super().__init__(problem, *advice)
        self.field, self.plain = field, plain or str(problem)


class NameTakenError(FieldError):
    """Another emitter has that name."""


class ConflictError(WorkbenchError):
    """What was to be changed is no longer as it was seen. `others` says what was done to it meanwhile."""

    def __init__(self, problem: Words, *advice: Words, others: Sequence[str] = ()) -> None:
        super().__init__(problem, *advice)
        self.others = others


class LaterChangeError(ConflictError):
    """A change cannot be taken back while a later one stands. `others` names that one."""


def spaced(*parts: object) -> Message:
    """The parts with a space between each and the next."""
    return Message(" ".join(["%s"] * len(parts)), *parts)


def see(command: str) -> Advice:
    return Advice("See: %s", Command(command))


def leave_out(flag: str) -> Advice:
    return Advice("Leave %s out.", Option(flag))


def in_one_line(error: BaseException) -> str:
    """Someone else's exception, fit to be part of a message."""
    return " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")


def no_such(what: str, name: str, known: Iterable[str]) -> NotFoundError:
    """The error for a mistyped name, with the likeliest intended one."""
    names = {choice.casefold(): choice for choice in sorted(known)}
    if close := get_close_matches(name.casefold(), names, n=1):
        hint = f' Did you mean "{names[close[0]]}"?'
    elif 0 < len(names) <= MOST_CHOICES_LISTED:
        hint = f" Choose from: {', '.join(names.values())}."
    else:
        hint = ""
    return NotFoundError(f'No {what} named "{name}".{hint}')


def invalid(where: str, error: "ValidationError") -> WorkbenchError:
    """Pydantic's first complaint as one line. An unknown field comes first: it is often a typo."""
    problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
    plain = COMPLAINTS.get(problem["type"], "").format_map(problem.get("ctx", {}))
    message = plain or problem["msg"].removeprefix("Value error, ")
    parts = (where, field.lstrip("."), message[0].lower() + message[1:])
    return FieldError(
        ": ".join(filter(None, parts)) + ".", field=parts[1], plain=f"{message[0].upper()}{message[1:]}."
    )
