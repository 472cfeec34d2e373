"""Any series of nights ends in the same warehouse as one load of the final state."""

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.etl.clinic import contents

CONFIG = """
consent = "consent"
max_loss = 1
min_patients = 2
variables.HISTOLOGY = {{ type = "category" }}

[sources.consent]
{consent}
patient = "mrn"
consent = {{ status = "answer", date = "date" }}

[sources.merges]
{merges}
patient = "mrn"
merges = {{ into = "into" }}

[sources.patients]
{patients}
patient = "mrn"
patients = {{ sex = "sex", index_date = "index", death_date = "died" }}

[sources.visits]
{visits}
patient = "mrn"
visit = "visit"
visits = {{ start = "date" }}

[sources.facts]
{facts}
patient = "mrn"
visit = "visit"
date = {{ days = "day" }}
facts = [
    {{ system = "{system}", code = "code", value = "value" }},
    {{ variable = "HISTOLOGY", value = "histology" }},
]

[sources.reports]
{reports}
patient = "mrn"
date = "date"
reports = {{ text = "text" }}

[sources.biobank]
{biobank}
patient = "mrn"
specimens = {{ barcode = "barcode", parent = "parent", availability = "status" }}
"""

RECORDS = ["1", "2", "3", "4"]
one_of = st.sampled_from
dates = one_of(["2020-01-15", "2021-06-20", "", "2021-02-30"])
visits = one_of(["V1", "V2", ""])
COLUMNS = {
    "merges": {"into": one_of(RECORDS)},
    "patients": {"sex": one_of(["F", "M", ""]), "index": dates, "died": one_of(["", "2022-03-25"])},
    "visits": {"visit": visits, "date": dates},
    "facts": {
        "visit": visits,
        "day": one_of(["0", "30", "", "x"]),
        "code": one_of(["A", "B"]),
        "value": one_of(["1", "<2", "red", "blue", ""]),
        "histology": one_of(["ductal", "DUCTAL", "lobular", ""]),
    },
    "reports": {"date": dates, "text": one_of(["pT1c pN0", "pT2 pN1a", "Nothing seen"])},
    "biobank": {
        "barcode": one_of(["S1", "S2"]),
        "parent": one_of(["", "S1"]),
        "status": one_of(["available", "shipped", ""]),
    },
}
HEADERS = {name: ["id", "mrn", *columns] for name, columns in COLUMNS.items()}
HEADERS["consent"] = ["id", "mrn", "answer", "date"]


@st.composite
def histories(draw):
    """For each night, each source's rows by id."""
    state = {name: {} for name in HEADERS}
    for record in draw(one_of([RECORDS, RECORDS, RECORDS[:2]])):
        state["consent"][f"c{record}"] = (record, "yes", "2019-01-01")
        state["patients"][int(record)] = (record, "F", draw(dates), "")
    nights = []
    for night in range(draw(st.integers(2, 4))):
        state = {name: dict(rows) for name, rows in state.items()}
        for name in draw(
            st.lists(one_of([*COLUMNS, "facts", "facts", "facts"]), min_size=4, max_size=14)
        ):
            key = draw(st.integers(0, 0 if name == "merges" else 7))
            if draw(st.integers(0, 3)) == 3:
                state[name].pop(key, None)
            else:
                state[name][key] = (draw(one_of(RECORDS)), *map(draw, COLUMNS[name].values()))
        # A withdrawal is meant to leave a trace, so consent is always decided anew and later.
        if answer := draw(one_of(["", "yes", "no"])):
            state["consent"][night] = (draw(one_of(RECORDS)), answer, f"202{night}-01-01")
        nights.append(state)
    return nights


def table(name, rows, gone=()):
    lines = [[*HEADERS[name], "gone"], *([key, *row, ""] for key, row in rows.items())]
    lines += [[key, *[""] * (len(HEADERS[name]) - 1), "yes"] for key in gone]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


def configure(site, streams, system):
    stream = 'path = "{}/*.csv"\nmode = "changes"\nkey = "id"\ndeleted = "gone"'
    reading = {
        name: stream.format(name) if name in streams else f'path = "{name}.csv"' for name in HEADERS
    }
    site.configure(CONFIG.format(system=system, **reading))


def merged_with_a_refuser(nights):
    refusers = {row[0] for row in nights[-1]["consent"].values() if row[1] == "no"}
    return refusers and any(night["merges"] for night in nights)


@pytest.mark.parametrize("streams", [(), tuple(COLUMNS), ("facts", "biobank")], ids=len)
@settings(max_examples=7, phases=[Phase.generate])  # shrinking would take minutes
@given(nights=histories(), remapped=st.booleans())
def test_history_does_not_matter(new_site, streams, nights, remapped):
    # A merge carries a withdrawal over to the other record, also after they are parted again.
    if merged_with_a_refuser(nights):
        nights = [night | {"merges": nights[-1]["merges"]} for night in nights]
    nightly, at_once = new_site(), new_site()
    last = {name: {} for name in HEADERS}
    for number, night in enumerate(nights):
        configure(nightly, streams, "OLD" if remapped and not number else "LAB")
        for name, rows in night.items():
            changed = {key: row for key, row in rows.items() if last[name].get(key) != row}
            nightly.write(
                f"{name}/{number}.csv", table(name, changed, last[name].keys() - rows.keys())
            )
            nightly.write(f"{name}.csv", table(name, rows))
        for tally in nightly.run().sources:
            assert min(tally.loaded, tally.unchanged, tally.waiting, tally.without_consent) >= 0
            assert tally.source in streams or tally.read == len(night[tally.source])
        last = night
    configure(at_once, (), "LAB")
    for name, rows in last.items():
        at_once.write(f"{name}.csv", table(name, rows))
    at_once.run()
    assert contents(nightly) == contents(at_once)
