"""The report: one HTML file with an interactive map, which works offline."""

from fastca.report.page import render, write
from fastca.report.sections import Section

__all__ = ["Section", "render", "write"]
