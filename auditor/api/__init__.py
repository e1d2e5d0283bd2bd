"""The Python interface. `auditor` exports its names."""
