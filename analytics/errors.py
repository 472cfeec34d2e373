"""The error that an analysis raises for a mistake in its input."""


class AnalysisError(ValueError):
    """Input that cannot be analysed. The message names columns and limits, never a value in one."""
