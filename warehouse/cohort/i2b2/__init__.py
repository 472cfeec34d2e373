"""i2b2's query XML, with i2b2's meaning."""
