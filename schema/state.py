"""What a researcher may know about the warehouse as a whole."""

from sqlalchemy import Boolean, Column, Integer, String, Table, Uuid

from schema.base import metadata

# One row. `synthetic` stays null until the first load decides it.
warehouse_state = Table(
    "warehouse_state",
    metadata,
    Column("version", Uuid, nullable=False),
    Column("synthetic", Boolean),
    # Whether it began as an import of an i2b2 warehouse.
    Column("imported", Boolean, nullable=False, server_default="false"),
    # Fixes the noise in masked counts. Those who get such counts have no login to read it with.
    Column("noise_key", Uuid, nullable=False),
)

# Where sources disagree about a patient, the lowest precedence wins.
data_source = Table(
    "data_source",
    metadata,
    Column("sourcesystem_cd", String(50), primary_key=True),
    Column("precedence", Integer, nullable=False),
    Column("dates_shifted", Boolean, nullable=False),
)
