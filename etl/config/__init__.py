"""The TOML configuration: which sources there are, and what their columns mean."""
