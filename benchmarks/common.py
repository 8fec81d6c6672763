"""Shared benchmark utilities: data set paths, the independent scorers, and whole-process timing."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

DATA = Path(os.environ.get("ROLECAST_DATA", Path(__file__).parents[2] / "shared" / "data")).resolve()
ROLECAST = Path(sys.executable).with_name("rolecast")


class Measurement(NamedTuple):
    seconds: float
    gigabytes: float
    """The peak resident memory of the largest process."""


# A child inherits its parent's peak memory, so the command is started from a small intermediate process.
_MEASUREMENT_SCRIPT = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, rusage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, rusage.ru_maxrss * 1024 / 1e9)
sys.exit(bool(status))
"""


def measure_command(*command: object, env: dict[str, str] | None = None) -> Measurement:
    """Run ``command`` in the environment ``env``, and return its wall time and peak memory. Exits if it fails."""
    arguments = [str(argument) for argument in command]
    result = subprocess.run(
        [sys.executable, "-S", "-c", _MEASUREMENT_SCRIPT, *arguments], stdout=subprocess.PIPE, env=env, check=False
    )
    if result.returncode:
        sys.exit(f"failed: {' '.join(arguments)}")
    return Measurement(*map(float, result.stdout.split()))


def run_rolecast(*arguments: object) -> Measurement:
    """Run the installed command with ``arguments``, and return its wall time and peak memory."""
    return measure_command(ROLECAST, *arguments)


def run_scorer(scorer: str, *arguments: object) -> Any:
    """Run ``scorer``, a script that shares no code with Rolecast, on ``arguments``, and return its parsed JSON."""
    command = [sys.executable, DATA.parent / "tools" / f"{scorer}.py", *arguments]
    return json.loads(subprocess.check_output([str(argument) for argument in command]))


def print_table(header: list[str], rows: list[list[object]]) -> None:
    """Print ``header`` and ``rows`` as a Markdown table for the docs."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row) + " |")
    print()
