import logging
import shlex
from itertools import islice
from pathlib import Path
from typing import Annotated

from typer import Option, echo, secho


def run_command(
    output: Annotated[Path, Option("--output", "-o", metavar="RUN", help="The output directory.")] = Path("demo-run"),
) -> None:
    """Project a small English sample's labels into French and Romanian, and show the result."""
    from rolecast.api.demo import demo
    from rolecast.rendering import render_pair_text
    from rolecast.utils.progress import log

    echo("Transferring the sample. The first time, this downloads a small encoder.", err=True)
    log.setLevel(logging.WARNING)  # The steps are near-instant here, and their log lines would obscure the result.
    runs = demo(output=output)
    for run, title, language, pair_count in (
        (runs.propbank, "PropBank roles on heads, English to French", "fr", 3),
        (runs.framenet, "FrameNet elements on spans, English to Romanian", "ro", 5),
    ):
        secho(f"\n{title}\n", bold=True)
        for pair in islice(run.pairs(), pair_count):
            echo(render_pair_text(pair, "en", language) + "\n")
        echo(f"Report: {run.report_path}")
    echo(f"\nTo check and correct the labels: rolecast review {shlex.quote(str(output))}")
