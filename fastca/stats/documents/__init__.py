"""Statistics of documents in groups, with the document as the unit."""
