"""The database at work: its server, connections, ontology, cohorts and variable tables."""
