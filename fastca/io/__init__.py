"""Readers: from a user's file to a labelled table, documents or answers."""

from fastca.io.counts.blocks import open_blocks
from fastca.io.counts.tables import read_table
from fastca.io.documents import read_documents
from fastca.io.records.batches import Records
from fastca.io.records.opening import open_records
from fastca.io.survey import read_survey
from fastca.storage.parquet import write_parquet

__all__ = [
    "Records",
    "open_blocks",
    "open_records",
    "read_documents",
    "read_survey",
    "read_table",
    "write_parquet",
]
