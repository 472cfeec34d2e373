"""Who is who. Only the steward can read the `identity` schema."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Date,
    DateTime,
    Index,
    Integer,
    PrimaryKeyConstraint,
    SmallInteger,
    String,
    Table,
    Text,
    func,
)

from schema.base import IDENTITY, admin_columns, code, metadata

# One row for each hospital record number that any source has named. `record_num` is its own
# random number. `patient_num` equals it, unless the record was merged into another.
patient_mapping = Table(
    "patient_mapping",
    metadata,
    Column("patient_ide", code(200), primary_key=True),
    Column("patient_ide_source", code(), primary_key=True),
    Column("patient_num", Integer, nullable=False),
    Column("patient_ide_status", String(50)),
    Column("project_id", code(), primary_key=True, server_default="@"),
    Column("upload_date", DateTime),
    *admin_columns(),
    Column("record_num", Integer, unique=True),
    Column("shift_days", SmallInteger),
    Column("consent", String(10), nullable=False, server_default="none"),
    Column("registered", Boolean, nullable=False, server_default="false"),
    Column("index_date", DateTime),
    schema=IDENTITY,
)

encounter_mapping = Table(
    "encounter_mapping",
    metadata,
    Column("encounter_ide", code(200), primary_key=True),
    Column("encounter_ide_source", code(), primary_key=True),
    Column("project_id", code(), primary_key=True, server_default="@"),
    Column("encounter_num", Integer, nullable=False, index=True),
    Column("patient_ide", code(200), primary_key=True),
    Column("patient_ide_source", code(), primary_key=True),
    Column("encounter_ide_status", String(50)),
    Column("upload_date", DateTime),
    *admin_columns(),
    Column("patient_num", Integer, index=True),
    Column("record_num", Integer),
    schema=IDENTITY,
)

specimen_mapping = Table(
    "specimen_mapping",
    metadata,
    Column("specimen_num", Integer, primary_key=True, autoincrement=False),
    Column("patient_num", Integer, nullable=False, index=True),
    Column("record_num", Integer, nullable=False),
    Column("original_barcode", code(200), nullable=False),
    schema=IDENTITY,
)

# Records whose data must not be kept. The digest is SHA-256 of the authority and record number.
# A dated tombstone yields only to consent given after that date.
tombstone = Table(
    "tombstone",
    metadata,
    Column("digest", code(64), primary_key=True),
    Column("reason", String(10), nullable=False),
    Column("decided_on", Date),
    schema=IDENTITY,
)

# Text that may identify someone: reports, and values that are too long to be categories.
report = Table(
    "report",
    metadata,
    Column("patient_num", Integer, nullable=False),
    Column("row_num", BigInteger, nullable=False),
    Column("sourcesystem_cd", String(50), nullable=False),
    Column("report_id", String(200)),
    Column("report_date", DateTime),
    Column("digest", code(64)),
    Column("text", Text, nullable=False),
    Index(None, "patient_num"),
    schema=IDENTITY,
)

# What was read from a report, so that the same text under the same rules is not read twice.
reading = Table(
    "reading",
    metadata,
    Column("patient_num", Integer),
    Column("digest", code(64)),
    Column("answers", Text, nullable=False),
    PrimaryKeyConstraint("patient_num", "digest"),
    schema=IDENTITY,
)

login = Table(
    "login",
    metadata,
    Column("name", String(63), primary_key=True),
    Column("password", Text, nullable=False),
    schema=IDENTITY,
)

# The workbench's named users. `digest` is made from a password that was drawn at random.
account = Table(
    "account",
    metadata,
    Column("name", String(30), primary_key=True),
    Column("role", String(20), nullable=False),
    Column("digest", Text, nullable=False),
    schema=IDENTITY,
)

audit = Table(
    "audit",
    metadata,
    Column("audit_num", BigInteger, primary_key=True),
    Column("at", DateTime(timezone=True), nullable=False, server_default=func.now()),
    Column("who", Text, nullable=False),
    Column("action", String(20), nullable=False),
    Column("detail", Text),
    Column("row_count", BigInteger),
    schema=IDENTITY,
)
