"""Writers that never leave half a file, and the archive in which models are saved."""

from fastca.storage.archive import save_model

__all__ = ["save_model"]
