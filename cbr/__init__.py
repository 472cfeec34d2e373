"""Case-based retrieval: from a table of patients to each one's nearest neighbours."""
