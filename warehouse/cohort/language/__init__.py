"""Cohort expressions, as a clinician can read them."""
