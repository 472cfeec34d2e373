"""What the pages say, with odd data and odd requests."""

import re

import pytest

from oncochart.web.criteria import Criteria

SCRIPT = "<script>alert(1)</script>"


def count(answer):
    return int(re.search('id="count">([^<]*)', answer.text)[1])


def test_an_or_stays_within_its_own_criterion():
    criteria = Criteria.of(["a or b", '"c or d"', "e", "(f or g)"], off=["2"])
    assert criteria.expression == '(a or b) and "c or d" and (f or g)'
    assert Criteria.of(["a", "b"], off=["1"]).widening("c").expression == "a or c"


def test_a_pair_of_two_plain_variables_is_plotted(bench):
    answer = bench.client(token=True).get("/pair", params={"x": "age", "y": "Tumour size"})
    assert "Age and Tumour size (mm)" in answer.text and "<svg" in answer.text


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("/?c=nonsense", "No term in this warehouse"),
        ("/?c=%22open&c=male", "not closed"),
        ("/add?term=Surgery&order=before", "Name the event"),
        ("/patient?patient=99999999999999", "not a patient"),
        ("/patient?patient=1", "There is no patient 1"),
        ("/similar?patient=1&lam=nan", "from 0 to 1"),
        ("/similar?c=male+and+female", "is empty"),
        ("/associations?c=male+and+female", "is empty"),
        ("/pair?x=age", "Choose a pair"),
    ],
)
def test_a_wrong_request_is_explained(bench, path, words):
    answer = bench.client(token=True).get(path)
    assert answer.status_code == 400 and words in answer.text


def test_saving_replaces_only_when_asked_and_only_ones_own(bench):
    rae, sam, form = bench.client("rae"), bench.client("sam"), {"name": "male", "c": "female"}
    women, men = (bench.site.warehouse.cohort(sex).count for sex in ("female", "male"))
    rae.post("/save", data=form)
    assert count(rae.get("/", params={"c": 'cohort "male"'})) == women
    assert f"in {men} patients" in rae.get("/pair?c=male&x=age&y=survival").text
    form["c"] = "male"
    assert "already" in rae.post("/save", data=form).text
    assert "someone else" in sam.post("/save", data=form | {"replace": "on"}).text
    rae.post("/save", data=form | {"replace": "on"})
    assert count(rae.get("/", params={"c": 'cohort "male"'})) == men
    assert ">male</a>" not in rae.post("/saved/delete", data=form).text


def test_data_stays_text_and_counts_follow_a_load(site, serving):
    def load(patients):
        rows = "".join(
            f"P{n},{30 + n % 40},{n % 7},{SCRIPT if n % 2 else 'plain'}\n" for n in range(patients)
        )
        site.steward.load(
            site.write("p.csv", "patient_id,age,score,group\n" + rows), consent_required=False
        )

    load(60)
    number = site.value("SELECT min(patient_num) FROM fact WHERE value LIKE '<%'")
    with serving(site, "--steward") as served:
        client = served.client(token=True)
        client.post("/save", data={"name": SCRIPT})
        for path in (
            f"/patient?patient={number}",
            f"/similar?patient={number}",
            "/saved",
            "/?q=script",
            "/?by=group",
        ):
            page = client.get(path).text
            assert "&lt;script&gt;" in page and SCRIPT not in page
        assert "The last run: done" in client.get("/loads").text
        assert count(client.get("/?c=age+>=+30")) == 60
        load(70)
        assert count(client.get("/?c=age+>=+30")) == 70


def test_a_runaway_query_is_cancelled(site, serving):
    with serving(site, "--time-limit", "0.5") as served:
        client = served.client(token=True)
        with site.warehouse._database.steward() as session:
            session.execute("LOCK patient_dimension")
            assert "ran past the time limit" in client.get("/?c=female").text
        assert count(client.get("/?c=female")) == 0


def test_a_new_patient_is_described_on_the_page(bench):
    page = bench.client(token=True).get("/similar", params={"like": "age=54, Stage=IIB, C50"}).text
    assert "Similar to a new patient" in page and "Stage IIB is compared as II" in page
    assert len(re.findall(r">(?:Alive|Died), [\d.]+ y", page)) == 20


def test_pairs_can_be_narrowed_to_one_variable(bench):
    page = bench.client(token=True).get("/associations", params={"with": "Grade"}).text
    rows = page.partition('id="pairs"')[2].split("<tr")[2:]
    assert rows and all("Grade" in row for row in rows)
