"""The correction, measured on rows that it was not fitted on."""
