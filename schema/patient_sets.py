"""i2b2's query history, where saved cohorts live as patient sets."""

from typing import Any

from sqlalchemy import BigInteger, Column, DateTime, ForeignKey, Integer, String, Table, Text

from schema.base import metadata


def _owned_by(column: str, table: str) -> Column[int]:
    return Column(column, Integer, ForeignKey(f"{table}.{column}", ondelete="CASCADE"), index=True)


def _status(nullable: bool) -> Column[int]:
    key = ForeignKey("qt_query_status_type.status_type_id")
    return Column("status_type_id", Integer, key, nullable=nullable)


def _member_columns(key: str) -> list[Column[Any]]:
    return [
        Column(key, BigInteger, primary_key=True, autoincrement=True),
        _owned_by("result_instance_id", "qt_query_result_instance"),
        Column("set_index", Integer),
        Column("patient_num", Integer, primary_key=True),
    ]


qt_query_status_type = Table(
    "qt_query_status_type",
    metadata,
    Column("status_type_id", Integer, primary_key=True, autoincrement=False),
    Column("name", String(100)),
    Column("description", String(200)),
)

qt_query_result_type = Table(
    "qt_query_result_type",
    metadata,
    Column("result_type_id", Integer, primary_key=True, autoincrement=False),
    Column("name", String(100)),
    Column("description", String(200)),
    Column("display_type_id", String(500)),
    Column("visual_attribute_type_id", String(3)),
    Column("user_role_cd", String(255)),
    Column("classname", String(200)),
)

qt_query_master = Table(
    "qt_query_master",
    metadata,
    Column("query_master_id", Integer, primary_key=True),
    Column("name", String(250), nullable=False),
    Column("user_id", String(50), nullable=False),
    Column("group_id", String(50), nullable=False),
    Column("master_type_cd", String(2000)),
    Column("plugin_id", Integer),
    Column("create_date", DateTime, nullable=False),
    Column("delete_date", DateTime),
    Column("delete_flag", String(3)),
    Column("request_xml", Text),
    Column("generated_sql", Text),
    Column("i2b2_request_xml", Text),
    Column("pm_xml", Text),
    Column("expression", Text),
)

qt_query_instance = Table(
    "qt_query_instance",
    metadata,
    Column("query_instance_id", Integer, primary_key=True),
    _owned_by("query_master_id", "qt_query_master"),
    Column("user_id", String(50), nullable=False),
    Column("group_id", String(50), nullable=False),
    Column("batch_mode", String(50)),
    Column("start_date", DateTime, nullable=False),
    Column("end_date", DateTime),
    Column("delete_flag", String(3)),
    _status(nullable=True),
    Column("message", Text),
)

qt_query_result_instance = Table(
    "qt_query_result_instance",
    metadata,
    Column("result_instance_id", Integer, primary_key=True),
    _owned_by("query_instance_id", "qt_query_instance"),
    Column(
        "result_type_id", Integer, ForeignKey("qt_query_result_type.result_type_id"), nullable=False
    ),
    Column("set_size", Integer),
    Column("start_date", DateTime, nullable=False),
    Column("end_date", DateTime),
    _status(nullable=False),
    Column("delete_flag", String(3)),
    Column("message", Text),
    Column("description", String(200)),
    Column("real_set_size", Integer),
    Column("obfusc_method", String(500)),
)

qt_patient_set_collection = Table(
    "qt_patient_set_collection", metadata, *_member_columns("patient_set_coll_id")
)

qt_patient_enc_collection = Table(
    "qt_patient_enc_collection",
    metadata,
    *_member_columns("patient_enc_coll_id"),
    Column("encounter_num", Integer),
)
