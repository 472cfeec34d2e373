"""i2b2's way of answering a query, on its default indexes: work tables, filled panel by panel.

This follows a description of the SQL that i2b2's default generator writes for PostgreSQL. It leaves
out the server around it, which only adds time.
"""

from dataclasses import dataclass
from typing import Any

KEYS = {
    "ANY": ["patient_num"],
    "SAMEVISIT": ["patient_num", "encounter_num"],
    "SAMEINSTANCENUM": [
        "patient_num",
        "encounter_num",
        "concept_cd",
        "provider_id",
        "start_date",
        "instance_num",
    ],
}
SIGNS = {"LESSEQUAL": "<=", "GREATER": ">"}

SET_UP = """
CREATE SCHEMA peer;
CREATE TABLE peer.concept_dimension AS
    SELECT concept_path::text COLLATE "default", concept_cd::text COLLATE "default" FROM concept_dimension;
CREATE TABLE peer.observation_fact AS SELECT
    encounter_num, patient_num, concept_cd::text COLLATE "default", provider_id, start_date, modifier_cd,
    instance_num, valtype_cd, tval_char, nval_num, valueflag_cd, quantity_num, units_cd, end_date,
    location_cd, observation_blob, confidence_num, update_date, download_date, import_date,
    sourcesystem_cd, upload_id, (row_number() OVER ())::int AS text_search_index
    FROM observation_fact;
SET search_path = peer; SET maintenance_work_mem = '1GB';
ALTER TABLE concept_dimension ADD PRIMARY KEY (concept_path);
ALTER TABLE observation_fact ADD PRIMARY KEY (
    patient_num, concept_cd, modifier_cd, start_date, encounter_num, instance_num, provider_id);
CREATE INDEX ON observation_fact (concept_cd);
CREATE INDEX ON observation_fact (start_date, patient_num);
CREATE INDEX ON observation_fact (modifier_cd);
CREATE INDEX ON observation_fact (encounter_num, patient_num, instance_num);
CREATE INDEX ON observation_fact (upload_id);
CREATE INDEX ON observation_fact (sourcesystem_cd);
CREATE UNIQUE INDEX ON observation_fact (text_search_index);
CREATE INDEX ON observation_fact (
    patient_num, encounter_num, concept_cd, start_date, provider_id, modifier_cd, instance_num,
    valtype_cd, tval_char, nval_num, valueflag_cd, quantity_num, units_cd, end_date, location_cd,
    confidence_num);
ANALYZE observation_fact, concept_dimension
"""
SIX_KEYS = """encounter_num bigint, patient_num bigint, instance_num int, concept_cd varchar(50),
              start_date timestamp, provider_id varchar(50)"""
WORK_TABLES = f"""
CREATE TEMP TABLE work ({SIX_KEYS}, panel_count int, fact_count int, fact_panels int) ON COMMIT DROP;
CREATE TEMP TABLE dx ({SIX_KEYS}, temporal_start_date timestamp, temporal_end_date timestamp) ON COMMIT DROP;
CREATE TEMP TABLE master (LIKE dx, master_id varchar(50), level_no int) ON COMMIT DROP
"""


@dataclass(frozen=True)
class Panel:
    """Any of some paths, perhaps with a value above a number or a date within some years."""

    paths: tuple[str, ...]
    invert: bool = False
    above: float | None = None
    years: tuple[int, int] | None = None

    def xml(self) -> str:
        value = self.above is not None and (
            "<constrain_by_value><value_type>NUMBER</value_type><value_operator>GT</value_operator>"
            f"<value_constraint>{self.above}</value_constraint></constrain_by_value>"
        )
        items = "".join(
            f"<item><item_key>\\\\B{path}</item_key>{value or ''}</item>" for path in self.paths
        )
        dates = self.years and (
            f"<panel_date_from>{self.years[0]}-01-01</panel_date_from>"
            f"<panel_date_to>{self.years[1]}-12-31</panel_date_to>"
        )
        return f"<panel><invert>{self.invert:d}</invert>{dates or ''}{items}</panel>"

    def select(self, path: str, key: list[str]) -> str:
        like = path.replace("\\", "\\\\")
        tests = [
            f"concept_cd IN (SELECT concept_cd FROM concept_dimension WHERE concept_path LIKE '{like}%')"
        ]
        if self.above is not None:
            tests.append(
                f"""modifier_cd = '@' AND valtype_cd = 'N' AND (
                    nval_num > {self.above} AND tval_char IN ('E', 'GE')
                    OR nval_num >= {self.above} AND tval_char = 'G')"""
            )
        if self.years:
            tests.append(
                f"start_date BETWEEN '{self.years[0]}-01-01' AND '{self.years[1]}-12-31 00:00:00.99'"
            )
        columns = ", ".join(key)
        return (
            f"SELECT {columns} FROM observation_fact WHERE {' AND '.join(tests)} GROUP BY {columns}"
        )


@dataclass(frozen=True)
class Query:
    """Panels joined at a timing. With `span`, two events: the second comes later by so many days."""

    panels: tuple[Panel, ...]
    timing: str = "ANY"
    span: tuple[str, int] | None = None
    pick: str = "ANY"

    def xml(self) -> str:
        if not self.span:
            panels = "".join(panel.xml() for panel in self.panels)
            return f"<query_definition><query_timing>{self.timing}</query_timing>{panels}</query_definition>"
        first, second = (
            f"<query_id>{n}</query_id><join_column>STARTDATE</join_column>"
            f"<aggregate_operator>{pick}</aggregate_operator>"
            for n, pick in enumerate((self.pick, "ANY"))
        )
        events = "".join(
            f"<subquery><query_id>{n}</query_id><query_timing>SAMEINSTANCENUM</query_timing>"
            f"{panel.xml()}</subquery>"
            for n, panel in enumerate(self.panels)
        )
        return f"""<query_definition><subquery_constraint>
            <first_query>{first}</first_query><operator>LESS</operator><second_query>{second}</second_query>
            <span><operator>{self.span[0]}</operator><span_value>{self.span[1]}</span_value><units>DAY</units></span>
            </subquery_constraint>{events}</query_definition>"""


def count(cursor: Any, query: Query, sizes: dict[str, int]) -> int:
    """`sizes` stands for c_totalnum, by which i2b2 puts the smallest panel first."""
    cursor.execute(WORK_TABLES)
    if query.span:
        _temporal(cursor, query, *query.span)
    else:
        panels = sorted(
            query.panels, key=lambda one: (one.invert, sum(map(sizes.__getitem__, one.paths)))
        )
        key = KEYS[query.timing]
        top = _panels(cursor, panels, key)
        cursor.execute(
            f"INSERT INTO dx ({', '.join(key)})"
            f" SELECT DISTINCT {', '.join(key)} FROM work WHERE panel_count = {top}"
        )
    cursor.execute("SELECT count(DISTINCT patient_num) FROM dx")
    (patients,) = cursor.fetchone()
    cursor.connection.commit()
    return int(patients)


def _panels(cursor: Any, panels: list[Panel], key: list[str]) -> int:
    top = 0
    for path in panels[0].paths:
        cursor.execute(
            f"WITH t AS ({panels[0].select(path, key)})"
            f" INSERT INTO work ({', '.join(key)}, panel_count) SELECT *, 0 FROM t"
        )
    same = " AND ".join(f"work.{name} = t.{name}" for name in key)
    for panel in panels[1:]:
        for path in panel.paths:
            cursor.execute(
                f"""UPDATE work SET panel_count = {-1 if panel.invert else top + 1}
                    WHERE panel_count = {top}
                      AND EXISTS (SELECT 1 FROM ({panel.select(path, key)}) t WHERE {same})"""
            )
        top += not panel.invert
    return top


def _temporal(cursor: Any, query: Query, operator: str, days: int) -> None:
    key = KEYS["SAMEINSTANCENUM"]
    for number, panel in enumerate(query.panels):
        _panels(cursor, [panel], key)
        rows = (
            "patient_num, min(start_date)"
            if query.pick == "FIRST" and not number
            else "patient_num, start_date"
        )
        cursor.execute(
            f"""INSERT INTO master (patient_num, temporal_start_date, master_id, level_no)
                SELECT {rows}, '{number}', 0 FROM work {"GROUP BY 1" * ("min" in rows)}; DELETE FROM work"""
        )
    cursor.execute(
        f"""UPDATE master SET level_no = 1 WHERE master_id = '0' AND EXISTS (
                SELECT 1 FROM master later WHERE later.master_id = '1'
                  AND later.patient_num = master.patient_num
                  AND master.temporal_start_date < later.temporal_start_date
                  AND later.temporal_start_date {SIGNS[operator]}
                      master.temporal_start_date + interval '{days} day');
            INSERT INTO dx (patient_num) SELECT DISTINCT patient_num FROM master WHERE level_no = 1"""
    )
