"""Adapters from what users hold to one labelled table, validated once."""
