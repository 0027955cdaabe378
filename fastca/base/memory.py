"""Refusing work that cannot fit in memory, before any of it is done."""

from fastca.base.errors import TooLargeError

_ALWAYS_FITS = 2**26


def require_memory(n_bytes: float, purpose: str, remedy: str) -> None:
    """Raise `TooLargeError` if `purpose` needs more memory than this machine has free."""
    if n_bytes < _ALWAYS_FITS:
        return
    import psutil

    available = psutil.virtual_memory().available
    if n_bytes > available:
        raise TooLargeError(
            f"{purpose} would need about {in_gigabytes(n_bytes)} of memory, "
            f"and {in_gigabytes(available)} is available. {remedy}"
        )


def in_gigabytes(n_bytes: float) -> str:
    return f"{n_bytes / 1e9:,.1f} GB"
