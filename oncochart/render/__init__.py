"""All HTML and pictures."""
