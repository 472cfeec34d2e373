"""Terms and the edges between them. Only `store` needs a connection."""
