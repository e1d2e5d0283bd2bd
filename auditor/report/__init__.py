"""From a result to something that people read."""
