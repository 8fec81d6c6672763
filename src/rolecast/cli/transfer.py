from typing import Annotated

from typer import Argument, Option, echo

from rolecast.alignment.settings import DEFAULT_MINUTES
from rolecast.cli import options
from rolecast.encoders import DEFAULT_ENCODER
from rolecast.model.options import Given, Predicates, TransferMethod

Pipeline = Annotated[
    str | None,
    Option(help="A spaCy pipeline, or none.", show_default="the language's", rich_help_panel=options.INPUT_PANEL),
]


def run_command(
    source: Annotated[str, Argument(help="An annotated corpus, or raw text to label first.")],
    target: Annotated[str | None, Argument(help="Its translation: one sentence per line, or a corpus.")] = None,
    *,
    source_lang: Annotated[str, Option(help="A language code, such as en.")],
    target_lang: Annotated[str, Option(help="A language code, such as fr.")],
    output: Annotated[str, Option("--output", "-o", metavar="RUN", help="The run directory to write or resume.")],
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a finished run of other inputs.")] = False,
    method: Annotated[TransferMethod, Option(help="direct, global and combined are the published methods.")] = "best",
    using: Annotated[str | None, Option(metavar="RUN", help="Apply this earlier run's models.")] = None,
    given: Annotated[
        Given | None,
        Option(help="Keep the translation's predicates and senses, or its predicate and argument positions."),
    ] = None,
    source_model: Annotated[str | None, Option(help="The labeller for a raw source.", show_default="en")] = None,
    predicates: Annotated[Predicates, Option(help="Which predicates to label in a raw source.")] = "verbs",
    translation_model: Annotated[
        str | None, Option(help="The translation model, if there is no TARGET.", show_default="OPUS-MT")
    ] = None,
    inventory: options.Inventory = None,
    documents: options.Documents = False,
    segmented: options.Segmented = False,
    tokenized: options.Tokenized = False,
    source_pipeline: Pipeline = None,
    target_pipeline: Pipeline = None,
    from_: options.SourceFormat = None,
    target_format: options.TargetFormat = None,
    encoding: options.Encoding = "utf-8",
    skip_damaged: options.SkipDamaged = False,
    columns: options.Columns = None,
    sheet: options.Sheet = None,
    skip_language_check: options.SkipLanguageCheck = False,
    aligner: options.Aligner = "auto",
    bitext: options.Bitext = None,
    encoder: options.Encoder = DEFAULT_ENCODER,
    minutes: options.Minutes = DEFAULT_MINUTES,
    symmetrise: options.Symmetrise = "probable",
    links: options.Links = None,
    one_based: options.OneBased = False,
    neural: Annotated[
        bool,
        Option(
            "--neural", help="Train a neural labeller, which needs no parser.", rich_help_panel=options.NEURAL_PANEL
        ),
    ] = False,
    neural_encoder: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The encoder to fine-tune.",
            show_default="MiniLM",
            rich_help_panel=options.NEURAL_PANEL,
        ),
    ] = None,
    epochs: Annotated[
        int | None,
        Option(min=1, help="The maximum epoch count.", show_default="by size", rich_help_panel=options.NEURAL_PANEL),
    ] = None,
    start_from: options.StartFrom = None,
    device: options.Device = "auto",
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Project a corpus's annotation onto its translation, and report which labels were dropped."""
    arguments = options.group_bitext_paths(locals())
    from rolecast.api.transfer import transfer
    from rolecast.runs.directory import LEXICON_FILE

    run = transfer(**arguments)
    echo(run.manifest.summary)
    echo(f"{'Corpus':<12}{output.rstrip('/')}/{run.export_path.name}")
    if (run.path / LEXICON_FILE).exists():
        echo(f"{'Lexicon':<12}{output.rstrip('/')}/{LEXICON_FILE}")
    echo(f"{'Report':<12}{output.rstrip('/')}/{run.report_path.name}")
