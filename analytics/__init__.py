"""Associations between the variables of a table. Knows no database."""
