"""Demographic parity audits of model predictions."""
