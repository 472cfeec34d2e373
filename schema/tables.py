"""Every table, for whatever needs all of them."""

from schema import biobank, identity, ledger, ontology, patient_sets, star, state
from schema.base import metadata

__all__ = ["biobank", "identity", "ledger", "metadata", "ontology", "patient_sets", "star", "state"]
