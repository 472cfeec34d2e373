"""Terms and their edges, and the tables that are derived from them for SQL and for i2b2."""

from typing import Any

from sqlalchemy import (
    ARRAY,
    CHAR,
    Boolean,
    Column,
    DateTime,
    Integer,
    LargeBinary,
    SmallInteger,
    String,
    Table,
    Text,
)

from schema.base import code, metadata

# The meaning of each column is on warehouse.ontology.terms.Term.
term = Table(
    "term",
    metadata,
    Column("code", code(), primary_key=True),
    Column("name", String(2000), nullable=False),
    Column("kind", String(10), nullable=False),
    Column("role", String(10), nullable=False),
    Column("unit", String(50)),
    Column("pick", String(10), nullable=False),
    Column("variable", code()),
    Column("rank", Integer),
    Column("about", code()),
    Column("assertion", String(10), nullable=False),
    Column("symbol", String(200)),
    Column("synonyms", ARRAY(Text), nullable=False),
    Column("declared", Boolean, nullable=False),
    Column("origin", String(50)),
    Column("obsolete", Boolean, nullable=False),
)

# Every code, name and synonym, without case.
term_name = Table(
    "term_name",
    metadata,
    Column("name", code(300), primary_key=True),
    Column("code", code(), primary_key=True, index=True),
)

term_edge = Table(
    "term_edge",
    metadata,
    Column("child", code(), primary_key=True),
    Column("parent", code(), primary_key=True, index=True),
    # Empty for a term's own parents; otherwise the mapping that added the edge.
    Column("mapping", String(50), primary_key=True, server_default=""),
)

term_closure = Table(
    "term_closure",
    metadata,
    Column("ancestor", code(), primary_key=True),
    Column("descendant", code(), primary_key=True, index=True),
    Column("links", SmallInteger, nullable=False),
)

# The patients who have a fact of each concept: sorted numbers, four bytes each, as int4send's.
concept_patients = Table(
    "concept_patients",
    metadata,
    Column("concept_cd", code(), primary_key=True),
    Column("patients", LargeBinary, nullable=False),
)


def _node_columns(table_column: str) -> list[Column[Any]]:
    return [
        Column("c_hlevel", Integer, nullable=False),
        Column("c_fullname", code(700), nullable=False, index=True),
        Column("c_name", String(2000), nullable=False),
        Column("c_synonym_cd", CHAR(1), nullable=False),
        Column("c_visualattributes", CHAR(3), nullable=False),
        Column("c_totalnum", Integer),
        Column("c_basecode", code()),
        Column("c_metadataxml", Text),
        Column("c_facttablecolumn", String(50), nullable=False),
        Column(table_column, String(50), nullable=False),
        Column("c_columnname", String(50), nullable=False),
        Column("c_columndatatype", String(50), nullable=False),
        Column("c_operator", String(10), nullable=False),
        Column("c_dimcode", String(700), nullable=False),
        Column("c_comment", Text),
        Column("c_tooltip", String(900)),
    ]


i2b2 = Table(
    "i2b2",
    metadata,
    *_node_columns("c_tablename"),
    Column("m_applied_path", String(700), nullable=False),
    Column("update_date", DateTime, nullable=False),
    Column("download_date", DateTime),
    Column("import_date", DateTime),
    Column("sourcesystem_cd", String(50)),
    Column("valuetype_cd", String(50)),
    Column("m_exclusion_cd", String(25)),
    Column("c_path", String(700)),
    Column("c_symbol", String(50)),
)

table_access = Table(
    "table_access",
    metadata,
    Column("c_table_cd", String(50), nullable=False),
    Column("c_table_name", String(50), nullable=False),
    Column("c_protected_access", CHAR(1)),
    Column("c_ontology_protection", Text),
    *_node_columns("c_dimtablename"),
    Column("c_entry_date", DateTime),
    Column("c_change_date", DateTime),
    Column("c_status_cd", CHAR(1)),
    Column("valuetype_cd", String(50)),
)
