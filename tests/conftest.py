import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The directory of public data sets. The independent scorers are in its sibling, ../tools."""
    data_directory = Path(os.environ.get("ROLECAST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not data_directory.is_dir():
        pytest.skip(f"no data sets in {data_directory}: set ROLECAST_DATA")
    return data_directory.resolve()


@pytest.fixture(scope="session")
def cli():
    """A function that runs ``rolecast`` in a subprocess, and returns the ``CompletedProcess``."""

    def run_cli(*arguments, **options):
        command = [sys.executable, "-m", "rolecast", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=False, **options)

    return run_cli
