"""From records, a matrix file or a folder of row blocks to a table of counts."""
