"""The JSON API, against the commands that do the same."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from threading import Event, Semaphore
from zipfile import ZipFile

import pytest

from workbench.pri.typed import ModeFields
from workbench.web.mode_form import TypedMode


def test_the_modes_form_has_every_field():
    assert TypedMode.model_fields.keys() == ModeFields.__optional_keys__


def test_every_operation_parameter_and_field_is_described(client):
    api = client.get("/api/openapi.json").json()
    operations = [operation for methods in api["paths"].values() for operation in methods.values()]
    bodies = re.findall(r"schemas/(\w+)", json.dumps([each.get("requestBody") for each in operations]))
    fields = [field for name in bodies for field in api["components"]["schemas"][name]["properties"].values()]
    parameters = [each for operation in operations for each in operation.get("parameters", ())]
    assert [each for each in (*operations, *parameters, *fields) if not each.get("description")] == []


def test_tracks_are_listed_and_decided(client, radars, site, run):
    id = site(radars)["unknown"]
    assert (
        client.get("/api/tracks?site=roof").json() == run.json("--db radars.db track list --site roof") != []
    )
    assert client.post(f"/api/tracks/{id}/register", json={"name": "harbour"}).status_code == 400
    assert client.post(f"/api/tracks/{id}/name", json={"name": "ferry"}).json()["name"] == "ferry"
    assert client.post(f"/api/tracks/{id}/ignore").json()["ignored"]
    assert client.post(f"/api/tracks/{id}/undo").json()["action"] == "ignore"


def test_listening_is_sent_beside_the_pulses_and_listed(client, radars, run):
    pulses = {"toa_us": [833 * count for count in range(100)]}
    files = {
        "file": ("a.csv", "\n".join(map(str, ["toa_us", *pulses["toa_us"], ""]))),
        "listening": ("b.csv", "start,stop,low_mhz,high_mhz\n0,1,9300,9500\n"),
    }
    assert client.post("/api/recognize", files=files, data={"site": "roof"}).status_code == 200
    columns = {"start": [0], "stop": [2], "low_mhz": [9000], "high_mhz": [9600]}
    body = {"pulses": pulses, "listening": columns, "site": "mast"}
    assert client.post("/api/recognize/pulses", json=body).status_code == 200
    found = client.get("/api/listening?rf=9410").json()
    assert {(each["site"], each["stop_s"]) for each in found} == {("roof", 1), ("mast", 2)}
    assert found == run.json("--db radars.db listening")


def test_queries_give_what_the_commands_print(client, heard, run):
    pairs = {
        "recognitions": "recognition list",
        "recognitions?verdict=match&rf=2700..2900": "recognition list --verdict match --rf 2700..2900",
        "recognitions?since=2026-12-02&site=": "recognition list --since 2026-12-02",
        "recognitions/1": "recognition show 1",
        "recognitions/stats?by=verdict": "recognition stats --by verdict",
        "runs": "recognition runs",
        "emitters?pri=833": "emitter find --pri 833",
        "emitter?name=airport": "emitter show airport",
        "emitter/history?name=airport": "emitter history airport",
        "models": "model list",
    }
    for path, command in pairs.items():
        assert client.get(f"/api/{path}").json() == run.json(f"--db radars.db {command}") != []


def test_openapi_describes_the_records_that_are_sent(client, heard):
    schemas = client.get("/api/openapi.json").json()["components"]["schemas"]
    result = client.get("/api/recognitions").json()[-1]
    assert result.keys() == schemas["Recognition"]["properties"].keys()
    assert result["candidates"][0].keys() == schemas["Candidate"]["properties"].keys()


def test_pages_of_recognitions_follow_on(client, heard):
    first = client.get("/api/recognitions?limit=2").json()
    rest = client.get("/api/recognitions", params={"before": first[-1]["id"]}).json()
    assert [each["id"] for each in first + rest] == [3, 2, 1]


def test_an_upload_takes_the_commands_options(client):
    table = "Time,Carrier,id\n" + "".join(f"{833e-6 * k:.6f},9.41,a\n" for k in range(60))
    options = {
        "column": ["toa=Time", "train=id"],
        "unit": "toa=s; rf=GHz",
        "site": "roof",
        "model": "pri-match",
    }
    options["start"] = "2026-12-01T02:00"
    (result,) = client.post("/api/recognize", files={"file": ("a.csv", table)}, data=options).json()
    expected = {"emitter": "harbour", "train": "a", "site": "roof", "heard_at": "2026-12-01T02:00:00Z"}
    assert result.items() >= expected.items()


def test_pulses_may_be_sent_as_trains_or_as_a_table(client, radars):
    toa_us = [833.0 * k for k in range(60)]
    for pulses in ([toa_us], {"toa_us": toa_us, "rf_mhz": [9410] * 60, "train": ["a"] * 60}):
        (result,) = client.post("/api/recognize/pulses", json={"pulses": pulses, "save": False}).json()
        assert result["emitter"] == "harbour"
    assert radars.count_recognitions() == 0


def test_warnings_reach_the_client(client):
    table = "train,toa_ms\n" + "".join(f"a,{833 * k}\n" for k in range(60))
    response = client.post("/api/recognize", files={"file": table.encode()}, data={"unit": "toa=us"})
    assert "is read in us" in json.loads(response.headers["workbench-warnings"])[0]


def test_reviews_make_samples_and_emitters(client, heard):
    assert client.post("/api/recognitions/1/confirm").json()["review"] == "confirmed"
    assert client.post("/api/recognitions/2/correct", json={"emitter": None}).json()["verdict"] == "unknown"
    assert client.post("/api/recognitions/3/register", json={"name": "airport"}).status_code == 400
    assert client.post("/api/recognitions/3/register", json={"name": "new"}).json()["action"] == "added"
    assert [each["origin"] for each in client.get("/api/samples?emitter=new").json()] == ["corrected"]


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("recognitions?since=soon", 400, "is not a time"),
        ("recognitions?verdcit=match", 422, "verdcit: no such field"),
        ("recognitions?min_confidence=nan", 422, "min_confidence"),
        ("recognitions?limit=-1", 422, "limit"),
        ("recognitions/99", 404, "No recognition 99"),
        ("emitter?name=airprot", 404, 'Did you mean "airport"'),
        ("nothing", 404, "Not Found"),
    ],
)
def test_a_bad_request_gets_one_line(client, path, status, words):
    response = client.get(f"/api/{path}")
    assert response.status_code == status
    assert words in response.json()["detail"]


def test_twenty_clients_at_once_get_no_errors(serve, radars_anywhere):
    client = serve(radars_anywhere)

    def visit(number):
        pulses = [[833.0 * k + number for k in range(40)]]
        (result,) = client.post("/api/recognize/pulses", json={"pulses": pulses}).json()
        page = f"/recognitions/{result['id']}"
        responses = [client.get(path) for path in (page, f"/plots{page}/fold.svg", "/recognitions", "/")]
        responses.append(client.post(f"/api{page}/confirm"))
        return {response.status_code for response in responses}

    with ThreadPoolExecutor(20) as pool:
        assert set().union(*pool.map(visit, range(20))) == {200}
    assert radars_anywhere.count_samples() == 20


def test_pages_are_served_while_more_jobs_wait_than_there_are_threads(client, radars, heard):
    started, may_finish = Semaphore(0), Event()

    def held_up(*progress):
        started.release()
        may_finish.wait()

    radars.progress = held_up
    with ThreadPoolExecutor(45) as pool:
        files = {"file": b"train,toa_us\na,1\na,2\n"}
        uploads = [pool.submit(client.post, "/api/recognize", files=files) for _ in range(45)]
        try:
            assert started.acquire(timeout=60)
            for path in ("/", "/recognitions", "/recognitions/1", "/plots/timeline.svg", "/models") * 2:
                assert client.get(path, timeout=60).status_code == 200
            assert client.post("/api/recognitions/1/confirm", timeout=60).status_code == 200
            assert not any(upload.done() for upload in uploads)
        finally:
            may_finish.set()
    assert {upload.result().status_code for upload in uploads} == {200}


def test_a_fault_of_the_database_is_not_the_clients(serve, radars_anywhere):
    client = serve(radars_anywhere)
    assert client.get("/api/emitters?pri=fast").status_code == 400
    with radars_anywhere.database.writing() as db:
        db.exec_driver_sql("ALTER TABLE emitters RENAME TO lost")
    assert [client.get(path).status_code for path in ("/api/emitters", "/")] == [503, 503]


@pytest.mark.parametrize("name", ["night.zip", "Météo 1.csv.zip", "night"])
def test_an_upload_may_be_zipped(client, pulse_file, name):
    with ZipFile(packed := BytesIO(), "w") as archive:
        archive.write(pulse_file(), "night.csv")
    results = client.post("/api/recognize", files={"file": (name, packed.getvalue())}).json()
    assert [(each["source"], each["emitter"]) for each in results] == [(name, "airport"), (name, "harbour")]


def test_an_upload_takes_the_reading_options(client):
    lines = "".join(f"p1;01/02/2026;{833 * n % 2**14},0\nG;0\n" for n in range(100)) + "p1;01/02/2026;x\n"
    options = {"column": "toa=2;date=1", "unit": "toa=us", "where": "0=p1", "skip_bad_rows": "true"}
    options |= {"date_order": "dmy", "wrap": "14bit", "decimal": "comma"}
    (result,) = client.post("/api/recognize", files={"file": ("a.txt", lines)}, data=options).json()
    assert (result["emitter"], result["pulses"], result["heard_at"][:10]) == ("harbour", 100, "2026-02-01")
