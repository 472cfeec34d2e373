"""The front door: the public API, jobs that span packages, and the command line."""
