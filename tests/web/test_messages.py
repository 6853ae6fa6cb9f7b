import ast
import logging
import pickle
import re
from pathlib import Path

import pytest

import workbench
import workbench_plugins
from workbench.errors import (
    Advice,
    Command,
    ConflictError,
    FieldError,
    Message,
    NotFoundError,
    Option,
    Pass,
    WorkbenchError,
    see,
)
from workbench.intake.files import naming
from workbench.web.context import warnings_heard
from workbench.web.messages import Problem

OPTION_OR_COMMAND = re.compile(r"(?<![\w-])--[a-z]|(?<![\w-])workbench [a-z]|`[a-z]+ [a-z]+`")
NEVER_ON_A_PAGE = {
    "store/checking.py",  # The lines that `db check` prints.
    "web/guard.py",  # Refusals, which are JSON.
    "web/server.py",  # Why `serve` did not start.
}
IN_A_RECORD = {"it has been removed (--force brings it back)"}

NO_UNIT = WorkbenchError("it has no unit.", Advice("%s.", Pass("--unit", "toa=us")))
WORDINGS = [
    (
        NotFoundError("No run 9.", see("workbench recognition runs")),
        "No run 9. See: workbench recognition runs",
        ("No run 9.", ""),
    ),
    (NO_UNIT, "it has no unit. Pass --unit toa=us.", ("it has no unit. Set “Units” to toa=us.", "unit")),
    (
        WorkbenchError("a: 1.250 is unclear.", Advice("%s.", Pass("--decimal", "point", "comma"))),
        "a: 1.250 is unclear. Pass --decimal point or --decimal comma.",
        ("a: 1.250 is unclear. Set “Decimal mark” to point or comma.", "decimal"),
    ),
    (
        WorkbenchError("Row 3 is bad.", Advice("Mend it, or %s.", Pass("--skip-bad-rows"))),
        "Row 3 is bad. Mend it, or pass --skip-bad-rows.",
        ("Row 3 is bad. Mend it, or tick “Skip bad rows”.", "skip_bad_rows"),
    ),
    (
        WorkbenchError("It has two.", Advice("Choose one with %s.", Option("--train"))),
        "It has two. Choose one with --train.",
        ("It has two.", ""),
    ),
    (
        WorkbenchError(Message("%s: no such unit.", Option("--unit", "toa=5%")), "Use s or us."),
        "--unit toa=5%: no such unit. Use s or us.",
        ("“Units” toa=5%: no such unit. Use s or us.", "unit"),
    ),
    (
        WorkbenchError("No.", Advice("%s%s.", Pass("--rate"), Advice(", or run %s", Command("workbench x")))),
        "No. Pass --rate, or run workbench x.",
        ("No. Set “Sample rate”.", "rate"),
    ),
    (
        WorkbenchError("No.", Advice("%s with %s.", Pass("--rate"), Option("--reader")), "Or mend it."),
        "No. Pass --rate with --reader. Or mend it.",
        ("No. Or mend it.", ""),
    ),
    (
        NotFoundError('No emitter named "100% sure. Pass --site: workbench add".'),
        'No emitter named "100% sure. Pass --site: workbench add".',
        ('No emitter named "100% sure. Pass --site: workbench add".', ""),
    ),
]


def shown(error):
    problem = Problem.of(error)
    return problem.text, problem.field


@pytest.mark.parametrize(("error", "printed", "on_a_page"), WORDINGS)
def test_a_terminal_gets_options_and_a_page_their_fields(error, printed, on_a_page):
    for each in (error, pickle.loads(pickle.dumps(error))):
        assert (type(each), str(each), each.args) == (type(error), printed, (printed,))
        assert shown(each) == on_a_page


@pytest.mark.parametrize(("error", "printed", "on_a_page"), WORDINGS)
def test_advice_outlasts_the_name_of_a_file(error, printed, on_a_page):
    with pytest.raises(type(error)) as raised, naming("5%.csv"):
        raise error
    assert str(raised.value) == f"5%.csv: {printed}"
    assert shown(raised.value) == (f"5%.csv: {on_a_page[0]}", on_a_page[1])


def test_pickling_keeps_what_a_kind_of_error_adds():
    errors = FieldError("pri: no.", field="pri", plain="No."), ConflictError("Changed.", others=["By Ann."])
    field, conflict = pickle.loads(pickle.dumps(errors))
    assert (field.field, field.plain, conflict.others) == ("pri", "No.", ["By Ann."])


def test_warnings_are_worded_for_a_page_unless_the_api_hears_them():
    def warn():
        log = logging.getLogger("workbench.anywhere")
        log.warning("%s is not used. %s", Option("--start"), see("workbench journal"))
        log.warning("%s: %s", "a.csv", NO_UNIT)

    with warnings_heard() as heard:
        warn()
    assert heard == ["“Start” is not used.", "a.csv: it has no unit. Set “Units” to toa=us."]
    with warnings_heard(str) as heard:
        warn()
    assert heard == [
        "--start is not used. See: workbench journal",
        "a.csv: it has no unit. Pass --unit toa=us.",
    ]


@pytest.fixture(scope="module")
def sources():
    """The nodes of each source file outside the command line."""
    return {
        name: list(ast.walk(ast.parse(path.read_bytes())))
        for package in (workbench, workbench_plugins)
        for path in Path(package.__path__[0]).rglob("*.py")
        if not (name := path.relative_to(package.__path__[0]).as_posix()).startswith("cli/")
    }


def calls(nodes, *names):
    return [node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) in names]


def plain_texts(nodes):
    """The strings that are neither docstrings, nor patterns, nor the data of an option or a command."""
    others = [
        call.args[0] for call in calls(nodes, "Option", "Pass", "Command", "see", "leave_out", "re.compile")
    ]
    passed_over = {inner for node in others for inner in ast.walk(node)}
    passed_over |= {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in passed_over)
    return [text for text in constants if isinstance(text, str)]


def test_no_message_names_an_option_or_a_command_in_its_plain_text(sources):
    found = [
        (name, text)
        for name, nodes in sources.items()
        if name not in {*NEVER_ON_A_PAGE, "web/messages.py"}
        for text in plain_texts(nodes)
        if OPTION_OR_COMMAND.search(text) and text not in IN_A_RECORD
    ]
    assert found == []


def test_each_template_is_a_constant_with_a_place_for_each_part(sources):
    """A name with a % in it must never become part of a template."""
    for name in sources.keys() - {
        "errors.py",
        "web/context.py",
    }:  # These pass on templates that they are given.
        for call in calls(sources[name], "Message", "Advice"):
            template, *parts = call.args
            assert isinstance(template, ast.Constant), (name, call.lineno)
            assert template.value.replace("%%", "").count("%") == len(parts), (name, call.lineno)
