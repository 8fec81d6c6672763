"""Options that several commands share."""

from typing import Annotated, Any

from typer import BadParameter, Option
from typer.core import TyperCommand

from rolecast.alignment.settings import AlignerName, Symmetrization
from rolecast.model.options import Device as DeviceName

INPUT_PANEL, ALIGNMENT_PANEL, EXECUTION_PANEL, NEURAL_PANEL = "Input", "Alignment", "Execution", "Neural labeller"

Workers = Annotated[
    int | None, Option(min=1, help="CPU cores to use.", show_default="all", rich_help_panel=EXECUTION_PANEL)
]
Device = Annotated[
    DeviceName,
    Option(help="Where models run. auto uses a GPU if there is one.", rich_help_panel=EXECUTION_PANEL),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.", rich_help_panel=EXECUTION_PANEL)
]
Documents = Annotated[
    bool,
    Option(
        "--documents",
        help="The input is running text: .txt, .docx, HTML or subtitles, or directories of them.",
        rich_help_panel=INPUT_PANEL,
    ),
]
Segmented = Annotated[
    bool, Option("--segmented", help="Each line of a document is already one sentence.", rich_help_panel=INPUT_PANEL)
]
Tokenized = Annotated[
    bool, Option("--tokenized", help="Text files are already tokenized at spaces.", rich_help_panel=INPUT_PANEL)
]
Encoding = Annotated[str, Option(help="The input's character encoding, such as cp1252.", rich_help_panel=INPUT_PANEL)]
SkipDamaged = Annotated[
    bool, Option("--skip-damaged", help="Skip and count malformed sentences.", rich_help_panel=INPUT_PANEL)
]
Columns = Annotated[
    str | None,
    Option(
        metavar="SOURCE,TARGET",
        help="A table's text columns, by heading or by number from 1.",
        show_default="detected",
        rich_help_panel=INPUT_PANEL,
    ),
]
Sheet = Annotated[
    str | None, Option(metavar="NAME", help="A workbook's sheet.", show_default="detected", rich_help_panel=INPUT_PANEL)
]
SkipLanguageCheck = Annotated[
    bool,
    Option(
        "--skip-language-check", help="Accept text that seems to be in another language.", rich_help_panel=INPUT_PANEL
    ),
]
SourceFormat = Annotated[
    str | None, Option("--from", help="The source's format.", show_default="detected", rich_help_panel=INPUT_PANEL)
]
TargetFormat = Annotated[
    str | None, Option(help="The translation's format.", show_default="detected", rich_help_panel=INPUT_PANEL)
]
Aligner = Annotated[AlignerName, Option(help="auto selects by corpus size.", rich_help_panel=ALIGNMENT_PANEL)]
Encoder = Annotated[
    str, Option(metavar="NAME", help="A Hugging Face name or a directory.", rich_help_panel=ALIGNMENT_PANEL)
]
Minutes = Annotated[
    float, Option(min=0, help="The encoding time budget of auto and hybrid.", rich_help_panel=ALIGNMENT_PANEL)
]
Symmetrise = Annotated[
    Symmetrization,
    Option(
        metavar="METHOD", help="probable, intersection, union or grow-diag-final-and.", rich_help_panel=ALIGNMENT_PANEL
    ),
]
Bitext = Annotated[
    list[str] | None,
    Option(
        metavar="SRC TGT", help="Additional parallel text to train the aligner on.", rich_help_panel=ALIGNMENT_PANEL
    ),
]
Links = Annotated[str | None, Option(metavar="FILE", help="Precomputed word links.", rich_help_panel=ALIGNMENT_PANEL)]
OneBased = Annotated[
    bool, Option("--one-based", help="Indices in --links start at 1.", rich_help_panel=ALIGNMENT_PANEL)
]
StartFrom = Annotated[
    str | None, Option(metavar="MODEL", help="A neural labeller to initialize from.", rich_help_panel=NEURAL_PANEL)
]
Inventory = Annotated[str | None, Option(help="PropBank frame files or FrameNet frames, or a name from `fetch`.")]


class BitextCommand(TyperCommand):
    """Rewrites ``--bitext SRC TGT`` as ``--bitext SRC --bitext TGT``: Typer has no repeatable two-value option."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        for index in reversed([index for index, argument in enumerate(args) if argument == "--bitext"]):
            if len(args) < index + 3 or args[index + 2].startswith("-"):
                raise BadParameter("it takes two files, the source and its translation.", ctx, param_hint="--bitext")
            args.insert(index + 2, "--bitext")
        return super().parse_args(ctx, args)


def group_bitext_paths(arguments: dict[str, Any]) -> dict[str, Any]:
    """Return a command's ``arguments`` with the flat ``bitext`` list grouped into (source, target) tuples."""
    paths = arguments["bitext"] or []
    if len(paths) % 2:
        raise BadParameter("write it as --bitext SRC TGT.", param_hint="--bitext")
    return arguments | {"bitext": list(zip(paths[::2], paths[1::2], strict=True))}
