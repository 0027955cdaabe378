"""`nox` runs lint, types and tests. `nox --list` shows the rest."""

import shutil
from pathlib import Path

import nox

nox.options.sessions = ["lint", "types", "tests"]

ROOT = Path(__file__).parent.resolve()


@nox.session
def lint(session: nox.Session) -> None:
    """Check all code with ruff."""
    session.install("ruff")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")


@nox.session
def types(session: nox.Session) -> None:
    """Check the source with mypy."""
    session.install("mypy", "-e", ".[all]")
    session.run("mypy")


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests."""
    session.install("-e", ".[test]")
    session.run("pytest", "-n", "auto", *session.posargs)


@nox.session
def oldest(session: nox.Session) -> None:
    """Run the tests on the oldest versions that pyproject.toml allows."""
    session.install("uv")
    session.run("uv", "pip", "install", "--resolution", "lowest-direct", "-e", ".[test]")
    session.run("pytest", "-n", "auto", *session.posargs)


@nox.session
def package(session: nox.Session) -> None:
    """Install a built wheel, then the last commit through git, and run each elsewhere."""
    scratch = Path(session.create_tmp()).resolve()
    shutil.rmtree(scratch / "dist", ignore_errors=True)
    session.run("pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", scratch / "dist", ".")
    (wheel,) = (scratch / "dist").glob("*.whl")
    session.chdir(scratch)
    for source in (wheel.as_uri(), f"git+{ROOT.as_uri()}"):
        session.run("pip", "uninstall", "--quiet", "--yes", "fastca")
        session.install(f"fastca[plot,report] @ {source}")
        session.run("fastca", "demo", silent=True)


@nox.session
def benchmarks(session: nox.Session) -> None:
    """Run the CPU benchmarks; arguments go to pytest."""
    session.install("-e", ".[bench]")
    session.run("pytest", "benchmarks", "--ignore=benchmarks/gpu", *session.posargs)


@nox.session
def compare(session: nox.Session) -> None:
    """Time two revisions with today's benchmarks: nox -s compare -- OLD NEW [pytest arguments]."""
    if len(session.posargs) < 2:
        session.error("Name two revisions, as in: nox -s compare -- main HEAD")
    old, new, *arguments = session.posargs
    scratch = Path(session.create_tmp()).resolve()
    shutil.rmtree(scratch / "timings", ignore_errors=True)
    session.install(".[bench]")
    # Neither the working directory nor pytest may put the checkout's package on the path.
    for folder in ("benchmarks", "tests"):
        shutil.copytree(ROOT / folder, scratch / folder, dirs_exist_ok=True)
    shutil.copy(ROOT / "pyproject.toml", scratch)
    session.chdir(scratch)
    for revision, options in (
        (old, ["--benchmark-save=old"]),
        (new, ["--benchmark-compare", "--benchmark-compare-fail=min:25%"]),
    ):
        commit = session.run("git", "-C", ROOT, "rev-parse", revision, external=True, silent=True)
        source = f"git+{ROOT.as_uri()}@{str(commit).strip()}"
        session.install("--force-reinstall", "--no-deps", source)
        session.run(
            "pytest",
            *(arguments or ["benchmarks/test_width.py"]),
            "--benchmark-storage=timings",
            *options,
        )
