"""From a sample to a result."""
