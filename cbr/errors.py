"""The error that retrieval raises for unusable input."""


class CaseBaseError(ValueError):
    """A mistake that the caller can put right. Messages name columns, never patient values."""
