"""From a CSV, TSV, xlsx or Parquet file to a header and batches of cells, all as text."""
