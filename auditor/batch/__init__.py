"""Many audits from one file, with their history."""
