"""Library files in YAML, JSON and spreadsheets."""

import csv
import io
import json
import sys
from contextlib import suppress

import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from workbench.errors import WorkbenchError
from workbench.intake.libraries.file import Entry, read_emitters, write_emitters
from workbench.pri import KINDS, parse_emitter

SUFFIXES = [".yaml", ".json", ".csv", ".tsv"]
TRAPS = [
    "no",
    "007",
    "1e3",
    "null",
    "~",
    "=1+1",
    "'=a",
    "-",
    "a; b",
    'a, "b"',
    "# 1",
    "Total",
    "us",
    "(x)",
    "µ 雷达",
]

numbers = st.floats(1e-3, 1e7) | st.integers(1, 5000) | st.integers(1000, 9999).map(lambda n: n / 1000)
fractions = st.floats(0, 0.99)


def or_range(values):
    return values | st.lists(values, min_size=2, max_size=2).map(
        lambda ends: {"min": min(ends), "max": max(ends)}
    )


values = or_range(numbers)
names = st.sampled_from(TRAPS) | st.text(
    st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=6
)
texts = st.lists(names | st.sampled_from(["\n", "\r\n", "\t", " "]), max_size=4).map("".join)
steps = st.integers(2, 50)
FIELDS = {
    "fixed": {"pri_us": values},
    "staggered": {
        "levels_us": st.lists(values, min_size=1, max_size=4),
        "order": st.sampled_from(["cyclic", "random"]),
    },
    "jittered": {"mean_us": values},
    "sliding": {"start_us": numbers, "stop_us": numbers, "steps": steps},
    "dwell": {"levels_us": st.tuples(values, values), "pulses": st.tuples(or_range(steps), steps)},
    "wobulated": {"mean_us": numbers, "depth": fractions, "steps": steps},
    "any": {"mean_us": values, "jitter": st.just(0)},
}
SHARED = {
    "jitter": or_range(fractions),
    "jitter_shape": st.sampled_from(["uniform", "gaussian"]),
    "tolerance": fractions,
}
pris = st.one_of([st.fixed_dictionaries({"kind": st.just(kind), **SHARED, **FIELDS[kind]}) for kind in KINDS])
bands = st.lists(values, max_size=3)
modes = st.fixed_dictionaries(
    {"name": names, "description": texts, "pri": pris, "rf_mhz": bands, "pw_us": bands},
    optional={"burst_pulses": or_range(st.integers(2, 2000)), "scan_s": bands, "bandwidth_mhz": bands},
)
first_pulses = st.fixed_dictionaries({"pw_us": bands, "bandwidth_mhz": bands})
second_pulses = st.fixed_dictionaries(
    {
        "delay_us": st.lists(or_range(st.floats(0, 999))),
        "offset_mhz": st.lists(or_range(st.floats(-1e3, 1e3))),
    }
)
modes |= st.fixed_dictionaries(
    {
        "name": names,
        "pri": st.just({"kind": "fixed", "pri_us": 1000}),
        "group": st.tuples(first_pulses, first_pulses | second_pulses),
    }
)
emitters = st.fixed_dictionaries(
    {
        "name": names,
        "description": texts,
        "tags": st.lists(names, max_size=3),
        "source": texts,
        "attributes": st.dictionaries(
            names | st.sampled_from(["maker", "RF", "toa", "tolerence"]), names, max_size=2
        ),
        "modes": st.lists(modes, max_size=2, unique_by=lambda mode: mode["name"]),
    }
).map(parse_emitter)
entries = st.builds(Entry, emitters, st.none() | st.sampled_from(["12e345", "007", "3:ab"]))


@pytest.fixture
def load(read):
    return lambda text, name: [entry.emitter.as_data() for entry in read_emitters(read.file(text, name))]


@pytest.fixture
def refusal(load):
    def message(text, name):
        with pytest.raises(WorkbenchError) as raised:
            load(text, name)
        (line,) = str(raised.value).splitlines()
        assert line.startswith(f"{name}: ")
        return line

    return message


@settings(max_examples=80)
@given(st.lists(entries, max_size=3, unique_by=lambda entry: entry.emitter.name))
def test_every_field_survives_every_format(read, library):
    for suffix in SUFFIXES:
        write_emitters(path := read.folder / f"library{suffix}", library)
        assert read_emitters(path) == library


def test_standard_streams_carry_yaml(capsys, monkeypatch):
    library = [Entry(parse_emitter({"name": "no", "modes": {"pri": {"kind": "fixed", "pri_us": 1e3}}}), "7")]
    write_emitters("-", library)
    text = capsys.readouterr().out
    assert text.startswith("emitters:\n")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert read_emitters("-") == library


def test_a_spreadsheet_finds_no_formula_and_no_number_in_a_revision(tmp_path):
    write_emitters(tmp_path / "a.csv", [Entry(parse_emitter({"name": "=A1", "tags": ["@b"]}), "12e345")])
    (row,) = csv.DictReader((tmp_path / "a.csv").read_text().splitlines())
    assert (row["emitter"], row["tags"], row["revision"]) == ("'=A1", "'@b", "rev 12e345")


def test_yaml_values_come_out_as_typed(load):
    text = "emitters:\n" + "".join(
        f"- {{name: {name}, tags: [on, 1.10], description: ~,"
        " modes: [pri: {kind: fixed, pri_us: 1e3, jitter: 1e-2}]}\n"
        for name in ("no", "007", "null", "12:30", "2026-12-01")
    )
    emitters = load(text, "a.yaml")
    assert [emitter.pop("name") for emitter in emitters] == ["no", "007", "null", "12:30", "2026-12-01"]
    pri = {"kind": "fixed", "pri_us": 1000, "jitter": 0.01}
    assert emitters[0] == {"tags": ["on", "1.10"], "modes": [{"name": "main", "pri": pri}]}


def test_yaml_anchors_share_fields(load):
    text = """
emitters:
  - name: ship
    modes:
      - &short {name: short, pri: {kind: fixed, pri_us: 476}, rf_mhz: 9410}
      - {<<: *short, name: again}
"""
    short, again = load(text, "a.yml")[0]["modes"]
    assert again == short | {"name": "again"}


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
BAD_PRI = {"emitters": [{"name": "ship", "modes": [{"pri": {"kind": "fixed", "pri_us": -5}}]}]}
TABLE = "emitter,mode,kind,pri_us,rf_mhz,description\n"


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("a.json", json.dumps(BAD_PRI), 'emitter "ship": modes[0].pri.fixed.pri_us: must be above 0'),
        ("a.json", '[{"name": "a"}, {"modes": []}]', "emitter 2: name: this field is required"),
        ("a.json", '[{"name": "a"}, {"name": "a "}]', 'duplicate emitter "a"'),
        ("a.json", '[{"name": "a", "modes": [], "modes": []}]', "duplicate key 'modes' in 'a'"),
        ("a.json", '{"emitters": [\n{"name": "a"},]}', "line 2"),
        ("a.json", "[" * 100_000, "nested"),
        ("a.json", '{"radars": []}', 'a list named "emitters"'),
        ("a.json", '["ship"]', "emitter 1: it must have fields"),
        ("a.yaml", "", "empty"),
        ("a.yaml", "emitters:\n- name: a\n  name: b\n", "line 3: duplicate key 'name'"),
        ("a.yaml", "emitters:\n- name: a\nmodes: []\n", "indentation"),
        ("a.yaml", "emitters:\n\t- name: a\n", "spaces, not tabs"),
        ("a.yaml", "emitters: []\n---\nemitters: []\n", "several documents"),
        ("a.yaml", "emitters: &all [*all]", "no anchor"),
        ("a.yaml", "[" * 40 + "]" * 40, "limit of 32 levels"),
        ("a.yaml", "[" * 100_000, "nest"),
        ("a.yaml", LAUGHS, "aliases"),
        ("a.csv", "rf_mhz,pw_us\n1,2\n", 'no "emitter" column'),
        ("a.csv", "toa_us,emitter\n1,a\n", "it is a pulse list"),
        ("a.csv", "emitter,kind,PRI\nship,fixed,476\n", 'column "PRI" has no unit'),
        ("a.csv", "emitter,kind,pri_us,tolerence\n", 'Did you mean "tolerance"'),
        ("a.csv", TABLE + "\nship,,fixed,-476\n", 'row 3, emitter "ship": pri.fixed.pri_us: must be above 0'),
        ("a.csv", TABLE + "ship,,fixed,fast\n", 'row 2, column "pri_us": "fast" is not a number'),
        ("a.csv", TABLE + "ship,,,476\n", "kind"),
        ("a.csv", TABLE + ",,fixed,476\n", "row 2: the emitter has no name"),
        ("a.csv", TABLE + "ship,,fixed,476\n" * 2, 'row 3, emitter "ship": duplicate mode "main"'),
        ("a.csv", TABLE + "ship,a,fixed,1,,old\nship,b,fixed,2,,new\n", "description differs"),
        ("a.csv", TABLE + "ship,,staggered,100,300,500,700\n", "more cells"),
        ("a.csv", TABLE + 'ship,,fixed,476,,"open\nboat,,fixed,500\n', "row 2: a quotation mark"),
        ("a.csv", TABLE + 'ship,,fixed,476,"9,410"\n', "may be one number or a list"),
        ("a.csv", TABLE + "ship,,fixed,476,9 410\n", "may be one number or a list"),
        ("a.csv", TABLE + 'ship,,fixed,476,"9410,5"\n', "may be one number or a list"),
        ("a.csv", "emitter;pri_us;rf_mhz\nship;1.250;9.410\n", "decimal or a thousands mark"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_named_with_its_place(refusal, name, text, complaint):
    assert complaint in refusal(text, name)


def test_a_file_past_the_limit_is_refused(refusal, monkeypatch):
    monkeypatch.setattr("workbench.intake.libraries.file.LARGEST_FILE", 1_000_000)
    assert "limit of 1 MB" in refusal(" " * 1_000_001, "a.json")


TYPED = {
    "name": "ship",
    "tags": ["civil", "marine"],
    "modes": [
        {
            "name": "main",
            "pri": {"kind": "staggered", "levels_us": [1250, 400, 500], "jitter": 0.015},
            "rf_mhz": {"min": 9380, "max": 9440.5},
            "pw_us": 0.08,
        }
    ],
}


@pytest.mark.parametrize(
    "text",
    [
        "emitter,kind,levels_us,jitter,rf_mhz,pw_us,tags\n"
        'ship,staggered,"1250,400,500",0.015,9380..9440.5,.08, "civil, marine"',
        "Name,Kind,PRI (ms),Jitter,RF (GHz),PW [ns],Tags\n"
        "ship,Staggered,1.25 0.4 0.5,1.5%,9.38 - 9.4405,80,civil;marine",
        "Our radars\n\nemitter;kind;pri_us;jitter;rf_mhz;pw_us;tags\n"
        'ship;staggered;1250/400/500;0,015;9.380,0 to 9440,5;0,08;"civil;marine"\n;;;',
        "emitter\tPRI (µs)\tjitter (%)\trf_min_mhz\trf_max_mhz\tpw_us\ttags\n"
        "ship\t1250; 400; 500\t1.5\t9380\t9440.5\t0.08\tcivil;marine",
        "emitter,levels,jitter,RF,PW,tags\n,µs,-,MHz,µs,\n"
        'ship,"[1250, 400, 500]",0.015,9380–9440.5,8e-2,civil;marine\nTotal,,,,0.08,',
    ],
    ids=["plain", "other units", "european", "ends", "units and totals"],
)
def test_a_table_reads_as_people_type_it(load, text):
    assert load(text, "a.csv") == load(text.encode("utf-16"), "a.txt") == [TYPED]


def test_a_range_of_rates_is_a_range_of_intervals(load):
    (emitter,) = load("emitter,prf_hz\nETSI 1,200..1000\n", "a.csv")
    assert emitter["modes"][0]["pri"]["pri_us"] == {"min": 1000, "max": 5000}


def test_a_workbook_reads_like_csv(load):
    with xlsxwriter.Workbook(packed := io.BytesIO()) as book:
        book.add_worksheet().write(0, 0, "Notes")
        sheet = book.add_worksheet()
        sheet.write_row(1, 0, ["emitter", "kind", "levels_us", "jitter", "rf_mhz", "pw_us", "tags"])
        sheet.write_row(
            2, 0, ["ship", "staggered", "1250; 400; 500", 0.015, "9380..9440.5", 0.08, "civil; marine"]
        )
    assert load(packed.getvalue(), "a.xlsx") == [TYPED]


@pytest.mark.parametrize(
    ("header", "cell", "jitter"),
    [("jitter (us)", "0.3", 0.0006), ("jitter_ns", "300", 0.0006), ("Jitter (%)", "0.3", 0.003)],
)
def test_a_jitter_is_in_the_unit_of_its_column(load, header, cell, jitter):
    (emitter,) = load(f"emitter,pri_us,{header}\nship,500,{cell}\n", "a.csv")
    assert emitter["modes"][0]["pri"]["jitter"] == jitter


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("emitter,pri_us,jitter (us)\nship,500;700,0.3\n", "only beside a single PRI"),
        ("emitter,pri_us,jitter (MHz)\nship,500,0.3\n", "wrong kind of unit"),
        ("emitter,prf_hz,pw_us\nship,2100/1200/600,0.08/0.3\n", "row 2: pw has 2 values for 3 modes"),
        ("emitter,kind,prf_hz\nship,fixed,2100; 1200\n", "separate modes or one stagger"),
        ("emitter\tpri_us\trf_mhz\nship\t1.250\t9.410\n", "--decimal"),
        ("emitter\tpri_us\trf_mhz\nship\t1,250\t9,410\n", "--decimal"),
    ],
)
def test_a_cell_that_may_mean_two_things_is_refused(refusal, text, complaint):
    assert complaint in refusal(text, "a.csv")


@pytest.mark.parametrize(
    ("text", "decimal"),
    [
        ("emitter;pri_us;rf_mhz;pw_us\nMétéo;1.250;9.410;0,5\n", None),
        ("emitter;pri_us;rf_mhz;pw_us\nMétéo;1.250;9.410;\n", "comma"),
        ("emitter;PRI (ms);RF (GHz)\nMétéo;1.250;9.410\n", "point"),
        ("emitter;PRI (ms);RF (GHz)\nMétéo;1,250;9,410\n", "comma"),
        ("emitter;PRI (µs);rf_mhz\nMétéo;1.250,0;9.410\n", None),
        ('emitter,pri_us,rf_mhz\nMétéo,"1,250.0","9,410.0"\n', None),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_marks_in_numbers_are_read_as_the_table_or_its_user_says(read, text, decimal, encoding):
    (entry,) = read_emitters(read.file(text.encode(encoding)), decimal)
    (mode,) = entry.emitter.modes
    assert (entry.emitter.name, mode.pri.pri_us, mode.rf_mhz) == ("Météo", 1250, (9410,))


def test_slashes_part_the_levels_of_a_stated_stagger(load):
    (emitter,) = load("emitter,kind,prf_hz\nship,staggered,2000/1000\n", "a.csv")
    assert emitter["modes"][0]["pri"]["levels_us"] == [500, 1000]


def test_one_name_spelt_two_ways_is_one_emitter_unless_its_case_differs(load):
    text = "emitter,mode,pri_us\nM\u00e9t\u00e9o,a,500\nMe\u0301te\u0301o,b,600\nM\u00c9T\u00c9O,c,700\n"
    assert [len(emitter["modes"]) for emitter in load(text, "a.csv")] == [2, 1]


@pytest.mark.parametrize(
    ("header", "style", "jitter"),
    [
        ("jitter", "0%", 0.02),
        ("jitter (%)", "0.00", 0.0002),
        ("jitter (%)", "0%", None),
        ("jitter (%)", "0.0%", None),
    ],
)
def test_a_workbooks_percentage_is_not_divided_twice(load, refusal, tmp_path, header, style, jitter):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        (sheet := book.add_worksheet()).write_row(0, 0, ["emitter", "pri_us", header])
        sheet.write_row(1, 0, ["ship", 500])
        sheet.write(1, 2, 0.02, book.add_format({"num_format": style}))
    if jitter:
        assert load(path.read_bytes(), "a.xlsx")[0]["modes"][0]["pri"]["jitter"] == jitter
    else:
        assert "formatted as a percentage" in refusal(path.read_bytes(), "a.xlsx")


@settings(max_examples=120)
@given(
    st.lists(
        st.tuples(*[st.sampled_from([0.08, 1.25, 1.125, 60, 476.5, 833, 1250, 9410, 12500.25])] * 4),
        min_size=1,
        max_size=3,
    ),
    st.sampled_from(
        [
            (",", ".", ","),
            (";", ",", "."),
            (";", ",", "\xa0"),
            (";", ".", "'"),
            ("\t", ",", "."),
            ("\t", ".", ","),
        ]
    ),
    st.sampled_from(["g", ",g", ",.2f", ".3f", ",.3f"]),
    st.sampled_from(["{0}", "{0}; {1}", "{0}..{1}", "{0} - {1}"]),
)
def test_numbers_in_any_locale_are_read_rightly_or_refused(read, rows, locale, style, shape):
    separator, point, thousands = locale
    style = style.replace("g", ".10g")

    def written(value):
        return f"{value:{style}}".translate(str.maketrans({".": point, ",": thousands}))

    writer = csv.writer(text := io.StringIO(), delimiter=separator)
    writer.writerow(["emitter", "pri_us", "rf_mhz", "pw_us"])
    expected = []
    for number, (pri, pw, *rfs) in enumerate(rows):
        writer.writerow([f"e{number}", written(pri), shape.format(*map(written, sorted(rfs))), written(pw)])
        pri, pw, low, high = (float(f"{each:{style.lstrip(',')}}") for each in (pri, pw, *sorted(rfs)))
        rf = {"{0}": low, "{0}; {1}": [low, high]}.get(shape, {"min": low, "max": high})
        mode = {"pri": {"kind": "fixed", "pri_us": pri}, "rf_mhz": rf, "pw_us": pw}
        expected.append(Entry(parse_emitter({"name": f"e{number}", "modes": [mode]})))
    path = read.file(text.getvalue())
    assert read_emitters(path, point) == expected
    with suppress(WorkbenchError):
        assert read_emitters(path) == expected


@pytest.mark.parametrize(
    ("header", "cell", "fields"),
    [
        ("rpm", "24; 48", {"scan_s": [2.5, 1.25]}),
        ("Scan (rpm)", "12-15", {"scan_s": {"min": 4, "max": 5}}),
        ("Rotation (ms)", "4800", {"scan_s": 4.8}),
        ("Bandwidth (kHz)", "500", {"bandwidth_mhz": 0.5}),
        ("Pulse group", "pw=1 | delay=8; 21", {"group": [{"pw_us": 1}, {"delay_us": [8, 21]}]}),
        ("Scan", "circular", {}),
        ("Bandwidth", "wide", {}),
        ("Group", "marine", {}),
    ],
)
def test_a_data_sheets_columns_are_read_and_the_owners_own_are_not(load, header, cell, fields):
    (emitter,) = load(f"emitter,pri_us,{header}\na,1000,{cell}\n", "a.csv")
    assert emitter["modes"] == [{"name": "main", "pri": {"kind": "fixed", "pri_us": 1000}} | fields]


@pytest.mark.parametrize(
    ("header", "cell"),
    [("jitter", "0.5..6%"), ("jitter", "0.5%-6%"), ("jitter (%)", "0.5 to 6"), ("jitter (µs)", "5..60")],
)
def test_a_range_of_jitter_has_one_unit_for_both_ends(load, header, cell):
    (emitter,) = load(f"emitter,pri_us,{header}\na,1000,{cell}\n", "a.csv")
    assert emitter["modes"][0]["pri"]["jitter"] == {"min": 0.005, "max": 0.06}


def test_a_comma_in_a_group_is_a_decimal_mark_only_where_the_table_shows_that(load, refusal):
    (emitter,) = load("emitter;pri_us;pulse_group\na;476,19;pw=1,2\n", "a.csv")
    assert emitter["modes"][0]["group"] == [{"pw_us": 1.2}]
    assert 'row 2, column "pulse_group"' in refusal("emitter;pri_us;pulse_group\na;476;pw=1,2\n", "a.csv")


def test_a_table_has_no_column_for_a_group_a_scan_or_a_bandwidth_that_no_mode_states(tmp_path):
    emitter = parse_emitter({"name": "a", "modes": {"pri": {"kind": "fixed", "pri_us": 1}, "scan_s": 2}})
    write_emitters(tmp_path / "a.csv", [Entry(emitter)])
    assert ",pw_us,scan_s,burst_pulses," in (tmp_path / "a.csv").read_text()
