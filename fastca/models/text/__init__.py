"""`TextCA`: fitting texts, placing new ones, and reading the result."""
