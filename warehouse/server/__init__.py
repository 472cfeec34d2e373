"""The private PostgreSQL in a warehouse's home folder."""
