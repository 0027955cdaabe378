"""`python -m fastca`."""

from fastca.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
