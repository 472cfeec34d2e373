"""i2b2's star. Its columns come first and in i2b2's order; ours follow them."""

from typing import Any

from sqlalchemy import (
    CHAR,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Index,
    Integer,
    PrimaryKeyConstraint,
    SmallInteger,
    String,
    Table,
    Text,
    text,
)

from schema.base import DECIMAL, admin_columns, code, metadata


def date_kind(name: str = "date_kind") -> Column[str]:
    """C: a calendar date. R: days from the index event, laid on 1900-01-01. U: undated."""
    return Column(name, CHAR(1), nullable=False, server_default="C")


def fact_columns() -> list[Column[Any]]:
    return [
        Column("encounter_num", Integer, nullable=False),
        Column("patient_num", Integer, nullable=False),
        Column("concept_cd", code(), nullable=False),
        Column("provider_id", code(), nullable=False, server_default="@"),
        Column("start_date", DateTime, nullable=False),
        Column("modifier_cd", code(100), nullable=False, server_default="@"),
        Column("instance_num", Integer, nullable=False, server_default="1"),
        Column("valtype_cd", String(50)),
        Column("tval_char", String(255)),
        Column("nval_num", DECIMAL),
        Column("valueflag_cd", String(50)),
        Column("quantity_num", DECIMAL),
        Column("units_cd", String(50)),
        Column("end_date", DateTime),
        Column("location_cd", String(50)),
        Column("observation_blob", Text),
        Column("confidence_num", DECIMAL),
        *admin_columns(),
        Column("text_search_index", Integer),
        date_kind(),
        Column("row_num", BigInteger),
        Column("nval_high", DECIMAL),
        Column("tumour_site", String(3)),
        Column("tumour_side", String(9)),
        Column("tumour_episode", String(10)),
        Column("tumour_number", SmallInteger),
        Column("span_start", Integer),
        Column("span_end", Integer),
        Column("derived", Boolean, nullable=False, server_default="false"),
        Column("derivation", Text),
    ]


observation_fact = Table(
    "observation_fact",
    metadata,
    *fact_columns(),
    PrimaryKeyConstraint(
        "patient_num",
        "concept_cd",
        "modifier_cd",
        "start_date",
        "encounter_num",
        "instance_num",
        "provider_id",
    ),
    # It holds all that the usual criteria test, so that they need not visit the table.
    Index(
        None,
        "concept_cd",
        postgresql_include=[
            "patient_num",
            "start_date",
            "encounter_num",
            "date_kind",
            "modifier_cd",
            "valtype_cd",
            "tval_char",
            "nval_num",
            "units_cd",
            "nval_high",
            "provider_id",
            "instance_num",
        ],
    ),
    Index(None, "encounter_num"),
    Index(
        "observation_fact_dateless_ix",
        "concept_cd",
        "date_kind",
        postgresql_where=text("date_kind <> 'C'"),
    ),
)

patient_dimension = Table(
    "patient_dimension",
    metadata,
    Column("patient_num", Integer, primary_key=True, autoincrement=False),
    Column("vital_status_cd", String(50)),
    Column("birth_date", DateTime),
    Column("death_date", DateTime),
    Column("sex_cd", String(50)),
    Column("age_in_years_num", Integer),
    Column("language_cd", String(50)),
    Column("race_cd", String(50)),
    Column("marital_status_cd", String(50)),
    Column("religion_cd", String(50)),
    Column("zip_cd", String(10)),
    Column("statecityzip_path", String(700)),
    Column("income_cd", String(50)),
    Column("patient_blob", Text),
    *admin_columns(),
    date_kind(),
    Column("index_date", DateTime),
    Column("age_at_index", Integer),
    Column("last_contact_date", DateTime),
)

visit_dimension = Table(
    "visit_dimension",
    metadata,
    Column("encounter_num", Integer, primary_key=True, autoincrement=False),
    Column("patient_num", Integer, primary_key=True, autoincrement=False),
    Column("active_status_cd", String(50)),
    Column("start_date", DateTime),
    Column("end_date", DateTime),
    Column("inout_cd", String(50)),
    Column("location_cd", String(50)),
    Column("location_path", String(900)),
    Column("length_of_stay", Integer),
    Column("visit_blob", Text),
    *admin_columns(),
    date_kind(),
    Index(None, "patient_num"),
)

concept_dimension = Table(
    "concept_dimension",
    metadata,
    Column("concept_path", code(700), primary_key=True),
    Column("concept_cd", code(), index=True),
    Column("name_char", String(2000)),
    Column("concept_blob", Text),
    *admin_columns(),
)

modifier_dimension = Table(
    "modifier_dimension",
    metadata,
    Column("modifier_path", code(700), primary_key=True),
    Column("modifier_cd", code()),
    Column("name_char", String(2000)),
    Column("modifier_blob", Text),
    *admin_columns(),
)

provider_dimension = Table(
    "provider_dimension",
    metadata,
    Column("provider_id", code()),
    Column("provider_path", code(700)),
    Column("name_char", String(850)),
    Column("provider_blob", Text),
    *admin_columns(),
    PrimaryKeyConstraint("provider_path", "provider_id"),
)

code_lookup = Table(
    "code_lookup",
    metadata,
    Column("table_cd", String(100), primary_key=True),
    Column("column_cd", String(100), primary_key=True),
    Column("code_cd", String(50), primary_key=True),
    Column("name_char", String(650)),
    Column("lookup_blob", Text),
    Column("upload_date", DateTime),
    *admin_columns(),
)
