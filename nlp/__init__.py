"""Text -> findings: what a pathology or radiology report states about a tumour.

`reading` is the way in. `report`, `errors` and `rules` can be imported without spaCy.
"""
