"""What is in the database: tables, migrations, views, functions and roles."""

# The newest migration. It stands here so that a command can check the database without importing
# Alembic; a test keeps it true. A change to `sql/` needs a migration too, even an empty one.
REVISION = "0001"
