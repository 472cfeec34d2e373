"""What is in the database: tables, migrations, views, functions and roles."""
