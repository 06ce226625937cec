"""Tabular planning."""
