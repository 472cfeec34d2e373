"""From a hospital's exports to the de-identified star."""
