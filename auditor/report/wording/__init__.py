"""Sentences computed from a result, shared by the pages, the charts and the terminal."""
