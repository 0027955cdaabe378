"""Coding a frame of answers into the sparse indicator table."""
