"""The loader's memory, in the `identity` schema.

`source_row` holds the mapped cells of every row that the sources now have. The star is a function
of those rows and the configuration, so a merge, a late consent or a corrected mapping is handled
by working the affected rows out again.
"""

from typing import Any

from sqlalchemy import (
    ARRAY,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Index,
    Integer,
    SmallInteger,
    String,
    Table,
    Text,
    text,
)
from sqlalchemy.dialects.postgresql import JSONB

from schema.base import IDENTITY, code, metadata
from schema.biobank import specimen_columns
from schema.star import date_kind, fact_columns

# Never has rows. Runs exclude each other by locking it, which needs a privilege on it;
# an advisory lock would be open to any researcher.
run_lock = Table("run_lock", metadata, Column("unused", Boolean), schema=IDENTITY)

# One row. `readmissions` counts lifted tombstones: after one, skipped files must be read again.
loader_state = Table(
    "loader_state",
    metadata,
    Column("next_row_num", BigInteger, nullable=False),
    Column("readmissions", Integer, nullable=False),
    schema=IDENTITY,
)

run = Table(
    "run",
    metadata,
    Column("run_num", Integer, primary_key=True),
    Column("configuration", Text, nullable=False),
    Column("started", DateTime(timezone=True), nullable=False),
    Column("finished", DateTime(timezone=True)),
    Column("outcome", String(12), nullable=False),
    Column("message", Text),
    Column("sources", JSONB),
    schema=IDENTITY,
)

source = Table(
    "source",
    metadata,
    Column("source_num", SmallInteger, primary_key=True, autoincrement=False),
    Column("name", String(50), nullable=False, unique=True),
    Column("configuration", Text, nullable=False),
    Column("mapping", JSONB, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("readmissions", Integer, nullable=False),
    Column("columns", ARRAY(Text), nullable=False),
    Column("high_water", JSONB),
    Column("rows_stored", BigInteger, nullable=False),
    Column("rows_superseded", BigInteger, nullable=False),
    Column("rows_refused", BigInteger, nullable=False),
    schema=IDENTITY,
)

source_file = Table(
    "source_file",
    metadata,
    Column("file_num", Integer, primary_key=True),
    Column("source_num", SmallInteger, nullable=False),
    Column("path", Text, nullable=False),
    Column("digest", Text),
    Index(None, "source_num", "path", unique=True),
    schema=IDENTITY,
)

# `cells` joins the row's values with U+001F, in the order of `source.columns`.
source_row = Table(
    "source_row",
    metadata,
    Column("row_num", BigInteger, nullable=False),
    Column("record_num", Integer, nullable=False),
    Column("file_num", Integer, nullable=False),
    Column("line", Integer, nullable=False),
    Column("source_num", SmallInteger, nullable=False),
    Column("key", Text(collation="C")),
    Column("cells", Text, nullable=False),
    Index(None, "record_num", "source_num"),
    Index(
        "source_row_key_ix",
        text("hashtextextended(key, source_num::bigint)"),
        postgresql_where=text("key IS NOT NULL"),
    ),
    schema=IDENTITY,
)

# A checksum of each record's rows in a snapshot: where it still matches, no row is compared.
source_digest = Table(
    "source_digest",
    metadata,
    Column("source_num", SmallInteger, primary_key=True),
    Column("record_num", Integer, primary_key=True),
    Column("digest", BigInteger, nullable=False),
    schema=IDENTITY,
)

# A cell that was rejected, or (with `value`) one that no map knows. A row that could not be read
# at all has no `row_num`.
row_problem = Table(
    "row_problem",
    metadata,
    Column("patient_num", Integer, index=True),
    Column("record_num", Integer),
    Column("row_num", BigInteger),
    Column("sourcesystem_cd", String(50), nullable=False),
    Column("file_num", Integer, nullable=False),
    Column("line", Integer, nullable=False),
    Column("column_name", Text),
    Column("reason", Text),
    Column("value", Text),
    schema=IDENTITY,
)

# Every text value of a fact. One that is not listed is released while enough patients share it.
text_value = Table(
    "text_value",
    metadata,
    Column("concept_cd", code(), primary_key=True),
    Column("tval_char", String(255), primary_key=True),
    Column("variable", code()),
    Column("listed", Boolean, nullable=False),
    schema=IDENTITY,
)

withheld_fact = Table(
    "withheld_fact", metadata, *fact_columns(), Index(None, "patient_num"), schema=IDENTITY
)


def _statement(name: str, *columns: Column[Any]) -> Table:
    """What each row says about a patient, visit or specimen, before rows are reconciled."""
    return Table(
        name,
        metadata,
        Column("patient_num", Integer, nullable=False, index=True),
        Column("row_num", BigInteger, nullable=False),
        *columns,
        schema=IDENTITY,
    )


patient_statement = _statement(
    "patient_statement",
    Column("sourcesystem_cd", String(50), nullable=False),
    Column("upload_id", Integer),
    Column("sex_cd", String(50)),
    Column("race_cd", String(50)),
    Column("dead", Boolean),
    Column("age_at_index", Integer),
    Column("birth_date", DateTime),
    Column("death_date", DateTime),
    Column("index_date", DateTime),
    Column("last_contact_date", DateTime),
    date_kind(),
)

visit_statement = _statement(
    "visit_statement",
    Column("encounter_num", Integer, nullable=False),
    Column("start_date", DateTime),
    Column("end_date", DateTime),
    Column("inout_cd", String(50)),
    Column("location_cd", String(50)),
    Column("length_of_stay", Integer),
    date_kind(),
    Column("sourcesystem_cd", String(50), nullable=False),
    Column("upload_id", Integer),
)

specimen_statement = _statement(
    "specimen_statement", Column("specimen_num", Integer, nullable=False), *specimen_columns()
)
