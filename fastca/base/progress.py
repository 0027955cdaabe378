"""Progress bars on standard error."""

import sys
from typing import Any

from tqdm import tqdm


def progress_bar(description: str, show: bool, **options: Any) -> tqdm:
    """Return a bar that appears once the work has taken half a second, and clears itself."""
    return tqdm(
        desc=description, disable=not show, delay=0.5, leave=False, file=sys.stderr, **options
    )
