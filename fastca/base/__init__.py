"""What every layer uses: array helpers, errors, optional imports, limits and progress."""
