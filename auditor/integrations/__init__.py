"""Adapters for libraries that are optional."""
