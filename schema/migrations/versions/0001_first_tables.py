"""The first tables."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None

FIRST_ROWS = """
-- Random numbers do not compress, and trying costs more than writing them.
ALTER TABLE concept_patients ALTER patients SET STORAGE EXTERNAL;
INSERT INTO warehouse_state (version, noise_key) VALUES (gen_random_uuid(), gen_random_uuid());
INSERT INTO identity.loader_state VALUES (1, 0);
INSERT INTO qt_query_status_type (status_type_id, name) VALUES
    (1, 'QUEUED'), (2, 'PROCESSING'), (3, 'FINISHED'), (4, 'ERROR'), (5, 'INCOMPLETE'),
    (6, 'COMPLETED');
INSERT INTO qt_query_result_type (result_type_id, name) VALUES
    (1, 'PATIENTSET'), (2, 'PATIENT_ENCOUNTER_SET'), (4, 'PATIENT_COUNT_XML');
"""


def upgrade() -> None:
    op.execute("CREATE SCHEMA IF NOT EXISTS identity")
    op.create_table(
        "code_lookup",
        sa.Column("table_cd", sa.String(length=100), nullable=False),
        sa.Column("column_cd", sa.String(length=100), nullable=False),
        sa.Column("code_cd", sa.String(length=50), nullable=False),
        sa.Column("name_char", sa.String(length=650), nullable=True),
        sa.Column("lookup_blob", sa.Text(), nullable=True),
        sa.Column("upload_date", sa.DateTime(), nullable=True),
        sa.Column("update_date", sa.DateTime(), nullable=True),
        sa.Column("download_date", sa.DateTime(), nullable=True),
        sa.Column("import_date", sa.DateTime(), nullable=True),
        sa.Column("sourcesystem_cd", sa.String(length=50), nullable=True),
        sa.Column("upload_id", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("table_cd", "column_cd", "code_cd", name=op.f("code_lookup_pk")),
    )
    op.create_table(
        "concept_dimension",
        sa.Column("concept_path", sa.String(length=700, collation="C"), nullable=False),
        sa.Column("concept_cd", sa.String(length=50, collation="C"), nullable=True),
        sa.Column("name_char", sa.String(length=2000), nullable=True),
        sa.Column("concept_blob", sa.Text(), nullable=True),
        sa.Column("update_date", sa.DateTime(), nullable=True),
        sa.Column("download_date", sa.DateTime(), nullable=True),
        sa.Column("import_date", sa.DateTime(), nullable=True),
        sa.Column("sourcesystem_cd", sa.String(length=50), nullable=True),
        sa.Column("upload_id", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("concept_path", name=op.f("concept_dimension_pk")),
    )
    op.create_index(
        op.f("concept_dimension_concept_cd_ix"), "concept_dimension", ["concept_cd"], unique=False
    )
    op.create_table(
        "concept_patients",
        sa.Column("concept_cd", sa.String(length=50, collation="C"), nullable=False),
        sa.Column("patients", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("concept_cd", name=op.f("concept_patients_pk")),
    )
    op.create_table(
        "data_source",
        sa.Column("sourcesystem_cd", sa.String(length=50), nullable=False),
        sa.Column("precedence", sa.Integer(), nullable=False),
        sa.Column("dates_shifted", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("sourcesystem_cd", name=op.f("data_source_pk")),
    )
    op.create_table(
        "i2b2",
        sa.Column("c_hlevel", sa.Integer(), nullable=False),
        sa.Column("c_fullname", sa.String(length=700, collation="C"), nullable=False),
        sa.Column("c_name", sa.String(length=2000), nullable=False),
        sa.Column("c_synonym_cd", sa.CHAR(length=1), nullable=False),
        sa.Column("c_visualattributes", sa.CHAR(length=3), nullable=False),
        sa.Column("c_totalnum", sa.Integer(), nullable=True),
        sa.Column("c_basecode", sa.String(length=50, collation="C"), nullable=True),
        sa.Column("c_metadataxml", sa.Text(), nullable=True),
        sa.Column("c_facttablecolumn", sa.String(length=50), nullable=False),
        sa.Column("c_tablename", sa.String(length=50), nullable=False),
        sa.Column("c_columnname", sa.String(length=50), nullable=False),
        sa.Column("c_columndatatype", sa.String(length=50), nullable=False),
        sa.Column("c_operator", sa.String(length=10), nullable=False),
        sa.Column("c_dimcode", sa.String(length=700), nullable=False),
        sa.Column("c_comment", sa.Text(), nullable=True),
        sa.Column("c_tooltip", sa.String(length=900), nullable=True),
        sa.Column("m_applied_path", sa.String(length=700), nullable=False),
        sa.Column("update_date", sa.DateTime(), nullable=False),
        sa.Column("download_date", sa.DateTime(), nullable=True),
        sa.Column("import_date", sa.DateTime(), nullable=True),
        sa.Column("sourcesystem_cd", sa.String(length=50), nullable=True),
        sa.Column("valuetype_cd", sa.String(length=50), nullable=True),
        sa.Column("m_exclusion_cd", sa.String(length=25), nullable=True),
        sa.Column("c_path", sa.String(length=700), nullable=True),
        sa.Column("c_symbol", sa.String(length=50), nullable=True),
    )
    op.create_index(op.f("i2b2_c_fullname_ix"), "i2b2", ["c_fullname"], unique=False)
    op.create_table(
        "audit",
        sa.Column("audit_num", sa.BigInteger(), nullable=False),
        sa.Column(
            "at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False
        ),
        sa.Column("who", sa.Text(), nullable=False),
        sa.Column("action", sa.String(length=20), nullable=False),
        sa.Column("detail", sa.Text(), nullable=True),
        sa.Column("row_count", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("audit_num", name=op.f("audit_pk")),
        schema="identity",
    )
    op.create_table(
        "encounter_mapping",
        sa.Column("encounter_ide", sa.String(length=200, collation="C"), nullable=False),
        sa.Column("encounter_ide_source", sa.String(length=50, collation="C"), nullable=False),
        sa.Column(
            "project_id", sa.String(length=50, collation="C"), server_default="@", nullable=False
        ),
        sa.Column("encounter_num", sa.Integer(), nullable=False),
        sa.Column("patient_ide", sa.String(length=200, collation="C"), nullable=False),
        sa.Column("patient_ide_source", sa.String(length=50, collation="C"), nullable=False),
        sa.Column("encounter_ide_status", sa.String(length=50), nullable=True),
        sa.Column("upload_date", sa.DateTime(), nullable=True),
        sa.Column("update_date", sa.DateTime(), nullable=True),
        sa.Column("download_date", sa.DateTime(), nullable=True),
        sa.Column("import_date", sa.DateTime(), nullable=True),
        sa.Column("sourcesystem_cd", sa.String(length=50), nullable=True),
        sa.Column("upload_id", sa.Integer(), nullable=True),
        sa.Column("patient_num", sa.Integer(), nullable=True),
        sa.Column("record_num", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint(
            "encounter_ide",
            "encounter_ide_source",
            "project_id",
            "patient_ide",
            "patient_ide_source",
            name=op.f("encounter_mapping_pk"),
        ),
        schema="identity",
    )
    op.create_index(
        op.f("encounter_mapping_encounter_num_ix"),
        "encounter_mapping",
        ["encounter_num"],
        unique=False,
        schema="identity",
    )
    op.create_index(
        op.f("encounter_mapping_patient_num_ix"),
        "encounter_mapping",
        ["patient_num"],
        unique=False,
        schema="identity",
    )
    op.create_table(
        "loader_state",
        sa.Column("next_row_num", sa.BigInteger(), nullable=False),
        sa.Column("readmissions", sa.Integer(), nullable=False),
        schema="identity",
    )
    op.create_table(
        "account",
        sa.Column("name", sa.String(length=30), nullable=False),
        sa.Column("role", sa.String(length=20), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("account_pk")),
        schema="identity",
    )
    op.create_table(
        "login",
        sa.Column("name", sa.String(length=63), nullable=False),
        sa.Column("password", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("login_pk")),
        schema="identity",
    )
    op.create_table(
        "patient_mapping",
        sa.Column("patient_ide", sa.String(length=200, collation="C"), nullable=False),
        sa.Column("patient_ide_source", sa.String(length=50, collation="C"), nullable=False),
        sa.Column("patient_num", sa.Integer(), nullable=False),
        sa.Column("patient_ide_status", sa.String(length=50), nullable=True),
        sa.Column(
            "project_id", sa.String(length=50, collation="C"), server_default="@", nullable=False
        ),
        sa.Column("upload_date", sa.DateTime(), nullable=True),
        sa.Column("update_date", sa.DateTime(), nullable=True),
        sa.Column("download_date", sa.DateTime(), nullable=True),
        sa.Column("import_date", sa.DateTime(), nullable=True),
        sa.Column("sourcesystem_cd", sa.String(length=50), nullable=True),
        sa.Column("upload_id", sa.Integer(), nullable=True),
        sa.Column("record_num", sa.Integer(), nullable=True),
        sa.Column("shift_days", sa.SmallInteger(), nullable=True),
        sa.Column("consent", sa.String(length=10), server_default="none", nullable=False),
        sa.Column("registered", sa.Boolean(), server_default="false", nullable=False),
        sa.Column("index_date", sa.DateTime(), nullable=True),
        sa.PrimaryKeyConstraint(
            "patient_ide", "patient_ide_source", "project_id", name=op.f("patient_mapping_pk")
        ),
        sa.UniqueConstraint("record_num", name=op.f("patient_mapping_record_num_uq")),
        schema="identity",
    )
    op.create_table(
        "patient_statement",
        sa.Column("patient_num", sa.Integer(), nullable=False),
        sa.Column("row_num", sa.BigInteger(), nullable=False),
        sa.Column("sourcesystem_cd", sa.String(length=50), nullable=False),
        sa.Column("upload_id", sa.Integer(), nullable=True),
        sa.Column("sex_cd", sa.String(length=50), nullable=True),
        sa.Column("race_cd", sa.String(length=50), nullable=True),
        sa.Column("dead", sa.Boolean(), nullable=True),
        sa.Column("age_at_index", sa.Integer(), nullable=True),
        sa.Column("birth_date", sa.DateTime(), nullable=True),
        sa.Column("death_date", sa.DateTime(), nullable=True),
        sa.Column("index_date", sa.DateTime(), nullable=True),
        sa.Column("last_contact_date", sa.DateTime(), nullable=True),
        sa.Column("date_kind", sa.CHAR(length=1), server_default="C", nullable=False),
        schema="identity",
    )
    op.create_index(
        op.f("patient_statement_patient_num_ix"),
        "patient_statement",
        ["patient_num"],
        unique=False,
        schema="identity",
    )
    op.create_table(
        "reading",
        sa.Column("patient_num", sa.Integer(), nullable=False),
        sa.Column("digest", sa.String(length=64, collation="C"), nullable=False),
        sa.Column("answers", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("patient_num", "digest", name=op.f("reading_pk")),
        schema="identity",
    )
    op.create_table(
        "report",
        sa.Column("patient_num", sa.Integer(), nullable=False),
        sa.Column("row_num", sa.BigInteger(), nullable=False),
        sa.Column("sourcesystem_cd", sa.String(length=50), nullable=False),
        sa.Column("report_id", sa.String(length=200), nullable=True),
        sa.Column("report_date", sa.DateTime(), nullable=True),
        sa.Column("digest", sa.String(length=64, collation="C"), nullable=True),
        sa.Column("text", sa.Text(), nullable=False),
        schema="identity",
    )
    op.create_index(
        op.f("report_patient_num_ix"), "report", ["patient_num"], unique=False, schema="identity"
    )
    op.create_table(
        "row_problem",
        sa.Column("patient_num", sa.Integer(), nullable=True),
        sa.Column("record_num", sa.Integer(), nullable=True),
        sa.Column("row_num", sa.BigInteger(), nullable=True),
        sa.Column("sourcesystem_cd", sa.String(length=50), nullable=False),
        sa.Column("file_num", sa.Integer(), nullable=False),
        sa.Column("line", sa.Integer(), nullable=False),
        sa.Column("column_name", sa.Text(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("value", sa.Text(), nullable=True),
        schema="identity",
    )
    op.create_index(
        op.f("row_problem_patient_num_ix"),
        "row_problem",
        ["patient_num"],
        unique=False,
        schema="identity",
    )
    op.create_table(
        "run",
        sa.Column("run_num", sa.Integer(), nullable=False),
        sa.Column("configuration", sa.Text(), nullable=False),
        sa.Column("started", sa.DateTime(timezone=True), nullable=False),
        sa.Column("finished", sa.DateTime(timezone=True), nullable=True),
        sa.Column("outcome", sa.String(length=12), nullable=False),
        sa.Column("message", sa.Text(), nullable=True),
        sa.Column("sources", postgresql.JSONB(astext_type=sa.Text()), nullable=True),
        sa.PrimaryKeyConstraint("run_num", name=op.f("run_pk")),
        schema="identity",
    )
    op.create_table("run_lock", sa.Column("unused", sa.Boolean(), nullable=True), schema="identity")
    op.create_table(
        "source",
        sa.Column("source_num", sa.SmallInteger(), autoincrement=False, nullable=False),
        sa.Column("name", sa.String(length=50), nullable=False),
        sa.Column("configuration", sa.Text(), nullable=False),
        sa.Column("mapping", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("readmissions", sa.Integer(), nullable=False),
        sa.Column("columns", sa.ARRAY(sa.Text()), nullable=False),
        sa.Column("high_water", postgresql.JSONB(astext_type=sa.Text()), nullable=True),
        sa.Column("rows_stored", sa.BigInteger(), nullable=False),
        sa.Column("rows_superseded", sa.BigInteger(), nullable=False),
        sa.Column("rows_refused", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("source_num", name=op.f("source_pk")),
        sa.UniqueConstraint("name", name=op.f("source_name_uq")),
        schema="identity",
    )
    op.create_table(
        "source_digest",
        sa.Column("source_num", sa.SmallInteger(), nullable=False),
        sa.Column("record_num", sa.Integer(), nullable=False),
        sa.Column("digest", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("source_num", "record_num", name=op.f("source_digest_pk")),
        schema="identity",
    )
    op.create_table(
        "source_file",
        sa.Column("file_num", sa.Integer(), nullable=False),
        sa.Column("source_num", sa.SmallInteger(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("file_num", name=op.f("source_file_pk")),
        schema="identity",
    )
    op.create_index(
        op.f("source_file_source_num_path_ix"),
        "source_file",
        ["source_num", "path"],
        unique=True,
        schema="identity",
    )
    op.create_table(
        "source_row",
        sa.Column("row_num", sa.BigInteger(), nullable=False),
        sa.Column("record_num", sa.Integer(), nullable=False),
        sa.Column("file_num", sa.Integer(), nullable=False),
        sa.Column("line", sa.Integer(), nullable=False),
        sa.Column("source_num", sa.SmallInteger(), nullable=False),
        sa.Column("key", sa.Text(collation="C"), nullable=True),
        sa.Column("cells", sa.Text(), nullable=False),
        schema="identity",
    )
    op.create_index(
        "source_row_key_ix",
        "source_row",
        [sa.literal_column("hashtextextended(key, source_num::bigint)")],
        unique=False,
        schema="identity",
        postgresql_where=sa.text("key IS NOT NULL"),
    )
    op.create_index(
        op.f("source_row_record_num_source_num_ix"),
        "source_row",
        ["record_num", "source_num"],
        unique=False,
        schema="identity",
    )
    op.create_table(
        "specimen_mapping",
        sa.Column("specimen_num", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("patient_num", sa.Integer(), nullable=False),
        sa.Column("record_num", sa.Integer(), nullable=False),
        sa.Column("original_barcode", sa.String(length=200, collation="C"), nullable=False),
        sa.PrimaryKeyConstraint("specimen_num", name=op.f("specimen_mapping_pk")),
        schema="identity",
    )
    op.create_index(
        op.f("specimen_mapping_patient_num_ix"),
        "specimen_mapping",
        ["patient_num"],
        unique=False,
        schema="identity",
    )
    op.create_table(
        "specimen_statement",
        sa.Column("patient_num", sa.Integer(), nullable=False),
        sa.Column("row_num", sa.BigInteger(), nullable=False),
        sa.Column("specimen_num", sa.Integer(), nullable=False),
        sa.Column("parent_num", sa.Integer(), nullable=True),
        sa.Column("level", sa.String(length=10), nullable=False),
        sa.Column("material", sa.String(length=100), nullable=True),
        sa.Column("preservation", sa.String(length=100), nullable=True),
        sa.Column("amount", sa.Numeric(precision=18, scale=5), nullable=True),
        sa.Column("unit", sa.String(length=50), nullable=True),
        sa.Column("availability", sa.String(length=10), nullable=False),
        sa.Column("collected_date", sa.DateTime(), nullable=True),
        sa.Column("date_kind", sa.CHAR(length=1), server_default="C", nullable=False),
        sa.Column("sourcesystem_cd", sa.String(length=50), nullable=True),
        sa.Column("upload_id", sa.Integer(), nullable=True),
        schema="identity",
    )
    op.create_index(
        op.f("specimen_statement_patient_num_ix"),
        "specimen_statement",
        ["patient_num"],
        unique=False,
        schema="identity",
    )
    op.create_table(
        "text_value",
        sa.Column("concept_cd", sa.String(length=50, collation="C"), nullable=False),
        sa.Column("tval_char", sa.String(length=255), nullable=False),
        sa.Column("variable", sa.String(length=50, collation="C"), nullable=True),
        sa.Column("listed", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("concept_cd", "tval_char", name=op.f("text_value_pk")),
        schema="identity",
    )
    op.create_table(
        "tombstone",
        sa.Column("digest", sa.String(length=64, collation="C"), nullable=False),
        sa.Column("reason", sa.String(length=10), nullable=False),
        sa.Column("decided_on", sa.Date(), nullable=True),
        sa.PrimaryKeyConstraint("digest", name=op.f("tombstone_pk")),
        schema="identity",
    )
    op.create_table(
        "visit_statement",
        sa.Column("patient_num", sa.Integer(), nullable=False),
        sa.Column("row_num", sa.BigInteger(), nullable=False),
        sa.Column("encounter_num", sa.Integer(), nullable=False),
        sa.Column("start_date", sa.DateTime(), nullable=True),
        sa.Column("end_date", sa.DateTime(), nullable=True),
        sa.Column("inout_cd", sa.String(length=50), nullable=True),
        sa.Column("location_cd", sa.String(length=50), nullable=True),
        sa.Column("length_of_stay", sa.Integer(), nullable=True),
        sa.Column("date_kind", sa.CHAR(length=1), server_default="C", nullable=False),
        sa.Column("sourcesystem_cd", sa.String(length=50), nullable=False),
        sa.Column("upload_id", sa.Integer(), nullable=True),
        schema="identity",
    )
    op.create_index(
        op.f("visit_statement_patient_num_ix"),
        "visit_statement",
        ["patient_num"],
        unique=False,
        schema="identity",
    )
    op.create_table(
        "withheld_fact",
        sa.Column("encounter_num", sa.Integer(), nullable=False),
        sa.Column("patient_num", sa.Integer(), nullable=False),
        sa.Column("concept_cd", sa.String(length=50, collation="C"), nullable=False),
        sa.Column(
            "provider_id", sa.String(length=50, collation="C"), server_default="@", nullable=False
        ),
        sa.Column("start_date", sa.DateTime(), nullable=False),
        sa.Column(
            "modifier_cd", sa.String(length=100, collation="C"), server_default="@", nullable=False
        ),
        sa.Column("instance_num", sa.Integer(), server_default="1", nullable=False),
        sa.Column("valtype_cd", sa.String(length=50), nullable=True),
        sa.Column("tval_char", sa.String(length=255), nullable=True),
        sa.Column("nval_num", sa.Numeric(precision=18, scale=5), nullable=True),
        sa.Column("valueflag_cd", sa.String(length=50), nullable=True),
        sa.Column("quantity_num", sa.Numeric(precision=18, scale=5), nullable=True),
        sa.Column("units_cd", sa.String(length=50), nullable=True),
        sa.Column("end_date", sa.DateTime(), nullable=True),
        sa.Column("location_cd", sa.String(length=50), nullable=True),
        sa.Column("observation_blob", sa.Text(), nullable=True),
        sa.Column("confidence_num", sa.Numeric(precision=18, scale=5), nullable=True),
        sa.Column("update_date", sa.DateTime(), nullable=True),
        sa.Column("download_date", sa.DateTime(), nullable=True),
        sa.Column("import_date", sa.DateTime(), nullable=True),
        sa.Column("sourcesystem_cd", sa.String(length=50), nullable=True),
        sa.Column("upload_id", sa.Integer(), nullable=True),
        sa.Column("text_search_index", sa.Integer(), nullable=True),
        sa.Column("date_kind", sa.CHAR(length=1), server_default="C", nullable=False),
        sa.Column("row_num", sa.BigInteger(), nullable=True),
        sa.Column("nval_high", sa.Numeric(precision=18, scale=5), nullable=True),
        sa.Column("tumour_site", sa.String(length=3), nullable=True),
        sa.Column("tumour_side", sa.String(length=9), nullable=True),
        sa.Column("tumour_episode", sa.String(length=10), nullable=True),
        sa.Column("tumour_number", sa.SmallInteger(), nullable=True),
        sa.Column("span_start", sa.Integer(), nullable=True),
        sa.Column("span_end", sa.Integer(), nullable=True),
        sa.Column("derived", sa.Boolean(), server_default="false", nullable=False),
        sa.Column("derivation", sa.Text(), nullable=True),
        schema="identity",
    )
    op.create_index(
        op.f("withheld_fact_patient_num_ix"),
        "withheld_fact",
        ["patient_num"],
        unique=False,
        schema="identity",
    )
    op.create_table(
        "modifier_dimension",
        sa.Column("modifier_path", sa.String(length=700, collation="C"), nullable=False),
        sa.Column("modifier_cd", sa.String(length=50, collation="C"), nullable=True),
        sa.Column("name_char", sa.String(length=2000), nullable=True),
        sa.Column("modifier_blob", sa.Text(), nullable=True),
        sa.Column("update_date", sa.DateTime(), nullable=True),
        sa.Column("download_date", sa.DateTime(), nullable=True),
        sa.Column("import_date", sa.DateTime(), nullable=True),
        sa.Column("sourcesystem_cd", sa.String(length=50), nullable=True),
        sa.Column("upload_id", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("modifier_path", name=op.f("modifier_dimension_pk")),
    )
    op.create_table(
        "observation_fact",
        sa.Column("encounter_num", sa.Integer(), nullable=False),
        sa.Column("patient_num", sa.Integer(), nullable=False),
        sa.Column("concept_cd", sa.String(length=50, collation="C"), nullable=False),
        sa.Column(
            "provider_id", sa.String(length=50, collation="C"), server_default="@", nullable=False
        ),
        sa.Column("start_date", sa.DateTime(), nullable=False),
        sa.Column(
            "modifier_cd", sa.String(length=100, collation="C"), server_default="@", nullable=False
        ),
        sa.Column("instance_num", sa.Integer(), server_default="1", nullable=False),
        sa.Column("valtype_cd", sa.String(length=50), nullable=True),
        sa.Column("tval_char", sa.String(length=255), nullable=True),
        sa.Column("nval_num", sa.Numeric(precision=18, scale=5), nullable=True),
        sa.Column("valueflag_cd", sa.String(length=50), nullable=True),
        sa.Column("quantity_num", sa.Numeric(precision=18, scale=5), nullable=True),
        sa.Column("units_cd", sa.String(length=50), nullable=True),
        sa.Column("end_date", sa.DateTime(), nullable=True),
        sa.Column("location_cd", sa.String(length=50), nullable=True),
        sa.Column("observation_blob", sa.Text(), nullable=True),
        sa.Column("confidence_num", sa.Numeric(precision=18, scale=5), nullable=True),
        sa.Column("update_date", sa.DateTime(), nullable=True),
        sa.Column("download_date", sa.DateTime(), nullable=True),
        sa.Column("import_date", sa.DateTime(), nullable=True),
        sa.Column("sourcesystem_cd", sa.String(length=50), nullable=True),
        sa.Column("upload_id", sa.Integer(), nullable=True),
        sa.Column("text_search_index", sa.Integer(), nullable=True),
        sa.Column("date_kind", sa.CHAR(length=1), server_default="C", nullable=False),
        sa.Column("row_num", sa.BigInteger(), nullable=True),
        sa.Column("nval_high", sa.Numeric(precision=18, scale=5), nullable=True),
        sa.Column("tumour_site", sa.String(length=3), nullable=True),
        sa.Column("tumour_side", sa.String(length=9), nullable=True),
        sa.Column("tumour_episode", sa.String(length=10), nullable=True),
        sa.Column("tumour_number", sa.SmallInteger(), nullable=True),
        sa.Column("span_start", sa.Integer(), nullable=True),
        sa.Column("span_end", sa.Integer(), nullable=True),
        sa.Column("derived", sa.Boolean(), server_default="false", nullable=False),
        sa.Column("derivation", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint(
            "patient_num",
            "concept_cd",
            "modifier_cd",
            "start_date",
            "encounter_num",
            "instance_num",
            "provider_id",
            name=op.f("observation_fact_pk"),
        ),
    )
    op.create_index(
        op.f("observation_fact_concept_cd_ix"),
        "observation_fact",
        ["concept_cd"],
        unique=False,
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
    )
    op.create_index(
        "observation_fact_dateless_ix",
        "observation_fact",
        ["concept_cd", "date_kind"],
        unique=False,
        postgresql_where=sa.text("date_kind <> 'C'"),
    )
    op.create_index(
        op.f("observation_fact_encounter_num_ix"),
        "observation_fact",
        ["encounter_num"],
        unique=False,
    )
    op.create_table(
        "patient_dimension",
        sa.Column("patient_num", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("vital_status_cd", sa.String(length=50), nullable=True),
        sa.Column("birth_date", sa.DateTime(), nullable=True),
        sa.Column("death_date", sa.DateTime(), nullable=True),
        sa.Column("sex_cd", sa.String(length=50), nullable=True),
        sa.Column("age_in_years_num", sa.Integer(), nullable=True),
        sa.Column("language_cd", sa.String(length=50), nullable=True),
        sa.Column("race_cd", sa.String(length=50), nullable=True),
        sa.Column("marital_status_cd", sa.String(length=50), nullable=True),
        sa.Column("religion_cd", sa.String(length=50), nullable=True),
        sa.Column("zip_cd", sa.String(length=10), nullable=True),
        sa.Column("statecityzip_path", sa.String(length=700), nullable=True),
        sa.Column("income_cd", sa.String(length=50), nullable=True),
        sa.Column("patient_blob", sa.Text(), nullable=True),
        sa.Column("update_date", sa.DateTime(), nullable=True),
        sa.Column("download_date", sa.DateTime(), nullable=True),
        sa.Column("import_date", sa.DateTime(), nullable=True),
        sa.Column("sourcesystem_cd", sa.String(length=50), nullable=True),
        sa.Column("upload_id", sa.Integer(), nullable=True),
        sa.Column("date_kind", sa.CHAR(length=1), server_default="C", nullable=False),
        sa.Column("index_date", sa.DateTime(), nullable=True),
        sa.Column("age_at_index", sa.Integer(), nullable=True),
        sa.Column("last_contact_date", sa.DateTime(), nullable=True),
        sa.PrimaryKeyConstraint("patient_num", name=op.f("patient_dimension_pk")),
    )
    op.create_table(
        "provider_dimension",
        sa.Column("provider_id", sa.String(length=50, collation="C"), nullable=False),
        sa.Column("provider_path", sa.String(length=700, collation="C"), nullable=False),
        sa.Column("name_char", sa.String(length=850), nullable=True),
        sa.Column("provider_blob", sa.Text(), nullable=True),
        sa.Column("update_date", sa.DateTime(), nullable=True),
        sa.Column("download_date", sa.DateTime(), nullable=True),
        sa.Column("import_date", sa.DateTime(), nullable=True),
        sa.Column("sourcesystem_cd", sa.String(length=50), nullable=True),
        sa.Column("upload_id", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("provider_path", "provider_id", name=op.f("provider_dimension_pk")),
    )
    op.create_table(
        "qt_query_master",
        sa.Column("query_master_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(length=250), nullable=False),
        sa.Column("user_id", sa.String(length=50), nullable=False),
        sa.Column("group_id", sa.String(length=50), nullable=False),
        sa.Column("master_type_cd", sa.String(length=2000), nullable=True),
        sa.Column("plugin_id", sa.Integer(), nullable=True),
        sa.Column("create_date", sa.DateTime(), nullable=False),
        sa.Column("delete_date", sa.DateTime(), nullable=True),
        sa.Column("delete_flag", sa.String(length=3), nullable=True),
        sa.Column("request_xml", sa.Text(), nullable=True),
        sa.Column("generated_sql", sa.Text(), nullable=True),
        sa.Column("i2b2_request_xml", sa.Text(), nullable=True),
        sa.Column("pm_xml", sa.Text(), nullable=True),
        sa.Column("expression", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("query_master_id", name=op.f("qt_query_master_pk")),
    )
    op.create_table(
        "qt_query_result_type",
        sa.Column("result_type_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.String(length=100), nullable=True),
        sa.Column("description", sa.String(length=200), nullable=True),
        sa.Column("display_type_id", sa.String(length=500), nullable=True),
        sa.Column("visual_attribute_type_id", sa.String(length=3), nullable=True),
        sa.Column("user_role_cd", sa.String(length=255), nullable=True),
        sa.Column("classname", sa.String(length=200), nullable=True),
        sa.PrimaryKeyConstraint("result_type_id", name=op.f("qt_query_result_type_pk")),
    )
    op.create_table(
        "qt_query_status_type",
        sa.Column("status_type_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.String(length=100), nullable=True),
        sa.Column("description", sa.String(length=200), nullable=True),
        sa.PrimaryKeyConstraint("status_type_id", name=op.f("qt_query_status_type_pk")),
    )
    op.create_table(
        "specimen",
        sa.Column("specimen_num", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("patient_num", sa.Integer(), nullable=False),
        sa.Column("parent_num", sa.Integer(), nullable=True),
        sa.Column("level", sa.String(length=10), nullable=False),
        sa.Column("material", sa.String(length=100), nullable=True),
        sa.Column("preservation", sa.String(length=100), nullable=True),
        sa.Column("amount", sa.Numeric(precision=18, scale=5), nullable=True),
        sa.Column("unit", sa.String(length=50), nullable=True),
        sa.Column("availability", sa.String(length=10), nullable=False),
        sa.Column("collected_date", sa.DateTime(), nullable=True),
        sa.Column("date_kind", sa.CHAR(length=1), server_default="C", nullable=False),
        sa.Column("sourcesystem_cd", sa.String(length=50), nullable=True),
        sa.Column("upload_id", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("specimen_num", "patient_num", name=op.f("specimen_pk")),
    )
    op.create_index(op.f("specimen_patient_num_ix"), "specimen", ["patient_num"], unique=False)
    op.create_table(
        "table_access",
        sa.Column("c_table_cd", sa.String(length=50), nullable=False),
        sa.Column("c_table_name", sa.String(length=50), nullable=False),
        sa.Column("c_protected_access", sa.CHAR(length=1), nullable=True),
        sa.Column("c_ontology_protection", sa.Text(), nullable=True),
        sa.Column("c_hlevel", sa.Integer(), nullable=False),
        sa.Column("c_fullname", sa.String(length=700, collation="C"), nullable=False),
        sa.Column("c_name", sa.String(length=2000), nullable=False),
        sa.Column("c_synonym_cd", sa.CHAR(length=1), nullable=False),
        sa.Column("c_visualattributes", sa.CHAR(length=3), nullable=False),
        sa.Column("c_totalnum", sa.Integer(), nullable=True),
        sa.Column("c_basecode", sa.String(length=50, collation="C"), nullable=True),
        sa.Column("c_metadataxml", sa.Text(), nullable=True),
        sa.Column("c_facttablecolumn", sa.String(length=50), nullable=False),
        sa.Column("c_dimtablename", sa.String(length=50), nullable=False),
        sa.Column("c_columnname", sa.String(length=50), nullable=False),
        sa.Column("c_columndatatype", sa.String(length=50), nullable=False),
        sa.Column("c_operator", sa.String(length=10), nullable=False),
        sa.Column("c_dimcode", sa.String(length=700), nullable=False),
        sa.Column("c_comment", sa.Text(), nullable=True),
        sa.Column("c_tooltip", sa.String(length=900), nullable=True),
        sa.Column("c_entry_date", sa.DateTime(), nullable=True),
        sa.Column("c_change_date", sa.DateTime(), nullable=True),
        sa.Column("c_status_cd", sa.CHAR(length=1), nullable=True),
        sa.Column("valuetype_cd", sa.String(length=50), nullable=True),
    )
    op.create_index(
        op.f("table_access_c_fullname_ix"), "table_access", ["c_fullname"], unique=False
    )
    op.create_table(
        "term",
        sa.Column("code", sa.String(length=50, collation="C"), nullable=False),
        sa.Column("name", sa.String(length=2000), nullable=False),
        sa.Column("kind", sa.String(length=10), nullable=False),
        sa.Column("role", sa.String(length=10), nullable=False),
        sa.Column("unit", sa.String(length=50), nullable=True),
        sa.Column("pick", sa.String(length=10), nullable=False),
        sa.Column("variable", sa.String(length=50, collation="C"), nullable=True),
        sa.Column("rank", sa.Integer(), nullable=True),
        sa.Column("about", sa.String(length=50, collation="C"), nullable=True),
        sa.Column("assertion", sa.String(length=10), nullable=False),
        sa.Column("symbol", sa.String(length=200), nullable=True),
        sa.Column("synonyms", sa.ARRAY(sa.Text()), nullable=False),
        sa.Column("declared", sa.Boolean(), nullable=False),
        sa.Column("origin", sa.String(length=50), nullable=True),
        sa.Column("obsolete", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("code", name=op.f("term_pk")),
    )
    op.create_table(
        "term_closure",
        sa.Column("ancestor", sa.String(length=50, collation="C"), nullable=False),
        sa.Column("descendant", sa.String(length=50, collation="C"), nullable=False),
        sa.Column("links", sa.SmallInteger(), nullable=False),
        sa.PrimaryKeyConstraint("ancestor", "descendant", name=op.f("term_closure_pk")),
    )
    op.create_index(
        op.f("term_closure_descendant_ix"), "term_closure", ["descendant"], unique=False
    )
    op.create_table(
        "term_edge",
        sa.Column("child", sa.String(length=50, collation="C"), nullable=False),
        sa.Column("parent", sa.String(length=50, collation="C"), nullable=False),
        sa.Column("mapping", sa.String(length=50), server_default="", nullable=False),
        sa.PrimaryKeyConstraint("child", "parent", "mapping", name=op.f("term_edge_pk")),
    )
    op.create_index(op.f("term_edge_parent_ix"), "term_edge", ["parent"], unique=False)
    op.create_table(
        "term_name",
        sa.Column("name", sa.String(length=300, collation="C"), nullable=False),
        sa.Column("code", sa.String(length=50, collation="C"), nullable=False),
        sa.PrimaryKeyConstraint("name", "code", name=op.f("term_name_pk")),
    )
    op.create_index(op.f("term_name_code_ix"), "term_name", ["code"], unique=False)
    op.create_table(
        "visit_dimension",
        sa.Column("encounter_num", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("patient_num", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("active_status_cd", sa.String(length=50), nullable=True),
        sa.Column("start_date", sa.DateTime(), nullable=True),
        sa.Column("end_date", sa.DateTime(), nullable=True),
        sa.Column("inout_cd", sa.String(length=50), nullable=True),
        sa.Column("location_cd", sa.String(length=50), nullable=True),
        sa.Column("location_path", sa.String(length=900), nullable=True),
        sa.Column("length_of_stay", sa.Integer(), nullable=True),
        sa.Column("visit_blob", sa.Text(), nullable=True),
        sa.Column("update_date", sa.DateTime(), nullable=True),
        sa.Column("download_date", sa.DateTime(), nullable=True),
        sa.Column("import_date", sa.DateTime(), nullable=True),
        sa.Column("sourcesystem_cd", sa.String(length=50), nullable=True),
        sa.Column("upload_id", sa.Integer(), nullable=True),
        sa.Column("date_kind", sa.CHAR(length=1), server_default="C", nullable=False),
        sa.PrimaryKeyConstraint("encounter_num", "patient_num", name=op.f("visit_dimension_pk")),
    )
    op.create_index(
        op.f("visit_dimension_patient_num_ix"), "visit_dimension", ["patient_num"], unique=False
    )
    op.create_table(
        "warehouse_state",
        sa.Column("version", sa.Uuid(), nullable=False),
        sa.Column("synthetic", sa.Boolean(), nullable=True),
        sa.Column("imported", sa.Boolean(), server_default="false", nullable=False),
        sa.Column("noise_key", sa.Uuid(), nullable=False),
    )
    op.create_table(
        "qt_query_instance",
        sa.Column("query_instance_id", sa.Integer(), nullable=False),
        sa.Column("query_master_id", sa.Integer(), nullable=True),
        sa.Column("user_id", sa.String(length=50), nullable=False),
        sa.Column("group_id", sa.String(length=50), nullable=False),
        sa.Column("batch_mode", sa.String(length=50), nullable=True),
        sa.Column("start_date", sa.DateTime(), nullable=False),
        sa.Column("end_date", sa.DateTime(), nullable=True),
        sa.Column("delete_flag", sa.String(length=3), nullable=True),
        sa.Column("status_type_id", sa.Integer(), nullable=True),
        sa.Column("message", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["query_master_id"],
            ["qt_query_master.query_master_id"],
            name=op.f("qt_query_instance_query_master_id_fk"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["status_type_id"],
            ["qt_query_status_type.status_type_id"],
            name=op.f("qt_query_instance_status_type_id_fk"),
        ),
        sa.PrimaryKeyConstraint("query_instance_id", name=op.f("qt_query_instance_pk")),
    )
    op.create_index(
        op.f("qt_query_instance_query_master_id_ix"),
        "qt_query_instance",
        ["query_master_id"],
        unique=False,
    )
    op.create_table(
        "qt_query_result_instance",
        sa.Column("result_instance_id", sa.Integer(), nullable=False),
        sa.Column("query_instance_id", sa.Integer(), nullable=True),
        sa.Column("result_type_id", sa.Integer(), nullable=False),
        sa.Column("set_size", sa.Integer(), nullable=True),
        sa.Column("start_date", sa.DateTime(), nullable=False),
        sa.Column("end_date", sa.DateTime(), nullable=True),
        sa.Column("status_type_id", sa.Integer(), nullable=False),
        sa.Column("delete_flag", sa.String(length=3), nullable=True),
        sa.Column("message", sa.Text(), nullable=True),
        sa.Column("description", sa.String(length=200), nullable=True),
        sa.Column("real_set_size", sa.Integer(), nullable=True),
        sa.Column("obfusc_method", sa.String(length=500), nullable=True),
        sa.ForeignKeyConstraint(
            ["query_instance_id"],
            ["qt_query_instance.query_instance_id"],
            name=op.f("qt_query_result_instance_query_instance_id_fk"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["result_type_id"],
            ["qt_query_result_type.result_type_id"],
            name=op.f("qt_query_result_instance_result_type_id_fk"),
        ),
        sa.ForeignKeyConstraint(
            ["status_type_id"],
            ["qt_query_status_type.status_type_id"],
            name=op.f("qt_query_result_instance_status_type_id_fk"),
        ),
        sa.PrimaryKeyConstraint("result_instance_id", name=op.f("qt_query_result_instance_pk")),
    )
    op.create_index(
        op.f("qt_query_result_instance_query_instance_id_ix"),
        "qt_query_result_instance",
        ["query_instance_id"],
        unique=False,
    )
    op.create_table(
        "qt_patient_enc_collection",
        sa.Column("patient_enc_coll_id", sa.BigInteger(), autoincrement=True, nullable=False),
        sa.Column("result_instance_id", sa.Integer(), nullable=True),
        sa.Column("set_index", sa.Integer(), nullable=True),
        sa.Column("patient_num", sa.Integer(), nullable=False),
        sa.Column("encounter_num", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(
            ["result_instance_id"],
            ["qt_query_result_instance.result_instance_id"],
            name=op.f("qt_patient_enc_collection_result_instance_id_fk"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint(
            "patient_enc_coll_id", "patient_num", name=op.f("qt_patient_enc_collection_pk")
        ),
    )
    op.create_index(
        op.f("qt_patient_enc_collection_result_instance_id_ix"),
        "qt_patient_enc_collection",
        ["result_instance_id"],
        unique=False,
    )
    op.create_table(
        "qt_patient_set_collection",
        sa.Column("patient_set_coll_id", sa.BigInteger(), autoincrement=True, nullable=False),
        sa.Column("result_instance_id", sa.Integer(), nullable=True),
        sa.Column("set_index", sa.Integer(), nullable=True),
        sa.Column("patient_num", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["result_instance_id"],
            ["qt_query_result_instance.result_instance_id"],
            name=op.f("qt_patient_set_collection_result_instance_id_fk"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint(
            "patient_set_coll_id", "patient_num", name=op.f("qt_patient_set_collection_pk")
        ),
    )
    op.create_index(
        op.f("qt_patient_set_collection_result_instance_id_ix"),
        "qt_patient_set_collection",
        ["result_instance_id"],
        unique=False,
    )
    op.execute(FIRST_ROWS)
