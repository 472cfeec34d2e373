"""Text -> findings: what a report states about a tumour, and the stage that follows.

`reading` is the way in. `report`, `errors`, `rules`, `breast` and `terms` can
be imported without spaCy.
"""
