"""Logs with odd rows, and columns that must not be lost or taken for another."""

import io

import numpy as np
import pytest

from tests.intake.test_text_tables import CLEAN, zipped

LOG = "".join(
    f"G,{n}00,0.0\n" * (n % 3 == 0) + f"p1,{n}00.5,1.5,-40\n" + f"p2,{n}50.5,2.5,-41\nS,ok\n" * (n % 4 == 1)
    for n in range(1, 41)
)
TIMES = [100 * n for n in range(40)]


@pytest.mark.parametrize("top", ["", "G,0,0.0\n", "S,started\n"])
@pytest.mark.parametrize("separator", [",", ";", " "])
def test_one_kind_of_line_is_chosen_from_a_log(read, top, separator):
    text = (top + LOG).replace(",", separator)
    assert read(text, {"toa": 1}, told={"where": {0: "p1"}}, toa="us")[0].toa_us == TIMES
    assert read(text, {"toa": 1}, told={"where": {"0": "p1,p2"}}, toa="us")[0].pulses == 50
    assert "--where 0=p1" in read.error(text, {"toa": 1}, toa="us")
    assert "no row has p3" in read.error(text, {"toa": 1}, told={"where": {0: "p3"}}, toa="us")


def test_the_rarer_kind_of_line_is_read_from_the_top(read):
    text = "".join(f"pulse;a;{n}00\n" + "G;0\n" * 2 for n in range(1, 41))
    assert read(text, {"toa": 2}, told={"where": {0: "pulse"}}, toa="us")[0].toa_us == TIMES


def test_rows_are_chosen_by_a_named_column_of_any_table(read):
    frame = {"toa_us": [1, 2, 3, 4], "Channel": [2.0, 1.0, 2.0, 2.0], "kind": ["p", "p", "q", "p"]}
    assert read(frame, told={"where": {"channel": 2, "kind": ["p"]}})[0].toa_us == [0, 3]
    assert 'Did you mean "Channel"' in read.error(frame, told={"where": {"chanel": 2}})


@pytest.mark.usefixtures("cramped")
def test_bad_rows_are_skipped_and_counted_only_on_request(read, caplog):
    rows = [f"{n},2800" for n in range(600)]
    bad = {3: "oops,2800", 200: "200,2800,7", 201: ",2800", 400: "400,-5", 599: "599,high"}
    text = "toa_us,rf_mhz\n" + "".join(f"{bad.get(n, row)}\n" for n, row in enumerate(rows))
    assert "--skip-bad-rows" in read.error(text)
    (train,) = read(text, told={"skip_bad_rows": True})
    assert train.toa_us == [n for n in range(600) if n not in bad]
    assert 'skipped 5 bad rows, first row 5, column "toa_us"' in caplog.text


def test_a_bad_interval_is_never_skipped(read):
    assert "row 3" in read.error("pri_us\n100\noops\n100\n", told={"skip_bad_rows": True})


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("toa_us,rf_mhz,pw_us", "{}.250,2800.5,1.25"),
        ("rf_mhz;toa_us", "2800,5;{},250"),
        ("toa_us", "{}"),
        ("train,toa_us", '"roof radar",{}'),
        ("", '{{"toa_us": {}.25}}'),
    ],
)
def test_a_last_line_that_is_cut_anywhere_is_left_out(read, caplog, header, row):
    whole = header + "\n" + "".join(row.format(10_000 + 1000 * n) + "\n" for n in range(20))
    last, expected = row.format(30_000), read(whole)
    for length in range(1, len(last)):
        caplog.clear()
        assert read(whole + last[:length]) == expected, last[:length]
        assert "half-written" in caplog.text
    assert read(whole + last)[0].pulses == 21


@pytest.mark.parametrize(
    ("header", "row", "measured"),
    [
        ("Freq Mean (Hz)", "2.8e9", {"rf_mhz": [2800]}),
        ("center_freq_mhz,freq_offset_mhz", "2800,-1.5", {"rf_mhz": [2798.5]}),
        ("Centre Frequency (GHz),Offset (kHz)", "2.8,250", {"rf_mhz": [2800.25]}),
        ("rf_mhz,freq_offset_mhz", "2800,-1.5", {"rf_mhz": [2800]}),
        ("freq_offset_mhz", "1.5", {}),
        ("aoa_deg,pa_db", "-999,-999", {}),
        ("aoa_deg", "65535", {}),
        ("aoa_deg", "-90", {"aoa_deg": [270]}),
    ],
)
def test_a_measurement_is_what_its_column_says(read, header, row, measured):
    (train,) = read(f"toa_us,{header}\n1,{row}\n")
    assert {name: values for name, values in train.measured.items() if values != [None]} == measured


@pytest.mark.parametrize("name", ["Träger (MHz)", "freq_offset_mhz", "Peilung (°)", "rise_ns", "snr_db"])
def test_a_column_with_a_unit_is_never_dropped_without_a_word(read, caplog, name):
    read(f"toa_us,{name},note\n1,5,x\n")
    assert f'column "{name}" is not used' in caplog.text
    assert "note" not in caplog.text


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("late", [0, 500])
@pytest.mark.usefixtures("cramped")
def test_letters_and_signs_survive_any_usual_encoding(read, encoding, late):
    for header, name in (("TOA (µs);AOA (°)", "a"), ("toa_us;aoa_deg", "Météo")):
        text = f"train;{header}\r\n" + "".join(f"first;{n};1\r\n" for n in range(late))
        text += f"{name};5;90,5\r\n"
        train = read(text.encode(encoding))[-1]
        assert (train.name, train.origin_ns, train.measured) == (name, 5000, {"aoa_deg": [90.5]})


def picture(form):
    from PIL import Image

    pixels = np.random.default_rng(0).integers(256, size=(30, 30), dtype=np.uint8)
    Image.fromarray(pixels).save(saved := io.BytesIO(), form)
    return saved.getvalue()


@pytest.mark.parametrize("name", ["a.csv", "a"])
@pytest.mark.parametrize(
    ("contents", "what"),
    [
        *((picture(form), "a picture") for form in ("PNG", "JPEG", "GIF", "BMP", "TIFF")),
        (picture("PDF"), "a PDF"),
        (b"<!DOCTYPE html><p>Not found", "an HTML"),
        (zipped(a=CLEAN, b=CLEAN), "a zip archive of 2 files"),
        (b"emitters:\n- name: a\n  modes: [pri: {kind: fixed, pri_us: 5}]\n", "a library file"),
        (b'{"emitters": [{"name": "a"}]}', "a library file"),
        (b"emitter,kind,pri_us\na,fixed,500\nb,fixed,700\n", "a library file"),
        (b"emitter,mode,pri_us,rf_mhz\na,long,500,9410\nb,short,700,9410\n", "a library file"),
        (b"SQLite format 3\0" + bytes(200), "database"),
        (b'Dear all,\nthe "roof log is late, sorry.\n', "If it is a pulse list"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_of_another_kind_is_called_what_it_is(read, name, contents, what):
    assert what in read.error(read.file(contents, name))


def test_a_pulses_waveform_is_read(read):
    header = "toa_us,Bandwidth (kHz),sweep_mhz,clipped,Off band\n"
    (train,) = read(header + "0,500,-1.5,1,false\n10,0,0,0.0,TRUE\n20,,,,?\n")
    assert train.measured == {
        "bandwidth_mhz": [0.5, None, None],
        "sweep_mhz": [-1.5, 0, None],
        "clipped": [1, 0, None],
        "off_band": [0, 1, None],
    }
