"""Imports an existing i2b2 warehouse from its tables' files."""
