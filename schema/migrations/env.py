"""Runs the migrations, then installs views, functions and roles, all in one transaction."""

import pkgutil

from alembic import context
from sqlalchemy import Connection

from schema import access
from schema.base import IDENTITY
from schema.tables import metadata


def migrate(connection: Connection) -> None:
    context.configure(
        connection=connection,
        target_metadata=metadata,
        include_schemas=True,
        include_name=lambda name, kind, _: kind != "schema" or name in (None, IDENTITY),
        compare_server_default=True,
    )
    with context.begin_transaction():
        before = context.get_context().get_current_revision()
        context.run_migrations()
        after = context.get_context().get_current_revision()
        if after != before and after == context.get_head_revision():
            access.install(connection.connection.cursor())


if "connection" in context.config.attributes:
    migrate(context.config.attributes["connection"])
else:
    # `schema` cannot import the package that starts the server, so alembic.ini names the function.
    with pkgutil.resolve_name(context.config.get_main_option("connect", ""))() as opened:
        migrate(opened)
