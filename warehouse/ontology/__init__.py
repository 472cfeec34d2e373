"""Terms and the edges between them. `store`, `search` and `derived` use a connection."""
