"""What a user of the report reader can get wrong."""


class ReportError(ValueError):
    """A report cannot be read as asked. The message never quotes the report."""
