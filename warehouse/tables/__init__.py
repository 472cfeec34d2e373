"""Tables of one row a patient and one column a variable, for exports, retrieval and analysis."""
