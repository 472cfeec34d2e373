"""Guesses what a table's columns are, for tables that come with no configuration."""
