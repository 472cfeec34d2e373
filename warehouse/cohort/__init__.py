"""Cohorts: what one means (`model`), two ways to write one, and how it is run and explained."""
