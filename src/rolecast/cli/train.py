from typing import Annotated

from typer import Argument, Option

from rolecast.cli.options import NEURAL_PANEL, Device, Encoding, SkipDamaged, SkipLanguageCheck, StartFrom, Workers


def run_command(
    corpora: Annotated[
        list[str], Argument(metavar="CORPUS...", help="Annotated corpora, directories of them, or runs.")
    ],
    lang: Annotated[list[str], Option(help="The labeller's language. Repeat it to give one for each corpus.")],
    output: Annotated[str, Option("--output", "-o", help="The labeller file to write.")],
    inventory: Annotated[
        str | None, Option(help="PropBank or FrameNet frame files, or a fetched name such as propbank-3.1.")
    ] = None,
    pipeline: Annotated[
        str | None,
        Option(
            help="A spaCy pipeline, none for tokens only, or input for the corpus's own trees.",
            show_default="the language's",
        ),
    ] = None,
    neural: Annotated[
        bool, Option("--neural", help="Fine-tune an encoder, which needs no parser.", rich_help_panel=NEURAL_PANEL)
    ] = False,
    encoder: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="A Hugging Face name or a directory.",
            show_default="LaBSE",
            rich_help_panel=NEURAL_PANEL,
        ),
    ] = None,
    epochs: Annotated[
        int | None,
        Option(min=1, help="The maximum epoch count.", show_default="by size", rich_help_panel=NEURAL_PANEL),
    ] = None,
    start_from: StartFrom = None,
    validated: Annotated[bool, Option("--validated", help="For a run, use only validated labels.")] = False,
    from_: Annotated[str | None, Option("--from", help="The corpora's format.", show_default="detected")] = None,
    encoding: Encoding = "utf-8",
    skip_damaged: SkipDamaged = False,
    skip_language_check: SkipLanguageCheck = False,
    device: Device = "auto",
    workers: Workers = None,
) -> None:
    """Train a labeller on corpora with PropBank or FrameNet roles."""
    from rolecast.api.train import train

    train(
        corpora,
        lang=lang,
        output=output,
        inventory=inventory,
        pipeline=pipeline,
        neural=neural,
        encoder=encoder,
        epochs=epochs,
        start_from=start_from,
        validated=validated,
        from_=from_,
        encoding=encoding,
        skip_damaged=skip_damaged,
        skip_language_check=skip_language_check,
        device=device,
        workers=workers,
    )
