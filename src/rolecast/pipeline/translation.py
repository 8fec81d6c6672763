"""The step that machine-translates a source that has no translation."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

from rolecast.corpus.parallel_text import ParallelText
from rolecast.formats import Corpus, read_corpus
from rolecast.model import CorpusInfo
from rolecast.model.options import Device
from rolecast.pipeline.config import TransferOptions
from rolecast.runs.directory import MANIFEST_FILE, TRANSLATION_FILE, RunDirectory
from rolecast.runs.manifest import Manifest, write_manifest
from rolecast.translation.output_file import write_translation
from rolecast.translation.settings import TranslationSettings, get_default_model
from rolecast.utils.files import reject_input_overwrite


class _MachineTranslatedText(ParallelText):
    """The reading options apply only to the source. The translation is raw UTF-8 text."""

    @cached_property
    def corpora(self) -> tuple[Corpus, Corpus]:
        return self.read_source_corpus(), read_corpus(str(self.target), "text")


def translate_source(
    options: TransferOptions, directory: Path, command: str, model: str | None, workers: int | None, device: Device
) -> TransferOptions:
    """Translate the source, unless that is already done, and return ``options`` with the result as the target.

    Args:
        options: The options of a transfer with no target.
        directory: The locked run directory, where the translation is written.
        command: The command line to record.
        model: The translation model. None selects the language pair's default.
        workers: The number of cores to use. None selects all.
        device: Where the model runs.
    """
    text, path = options.text, directory / TRANSLATION_FILE
    source_code, target_code = options.source.code, options.target.code
    reject_input_overwrite(path, *(input_path for _, input_path in options.list_inputs()))
    translated_text = _MachineTranslatedText(
        text.source,
        path,
        text.languages,
        (text.formats[0], "text"),
        text.tokenized,
        text.encoding,
        text.skip_damaged,
        file_order=text.file_order,
    )
    source = translated_text.read_source_corpus()
    if not RunDirectory.is_run(
        directory
    ):  # A directory with a translation but no manifest would be rejected on resuming.
        manifest = Manifest(
            command=command, file_order=text.file_order, source=source.info, target=CorpusInfo(target_code)
        )
        write_manifest(directory / MANIFEST_FILE, manifest)
    model = model or get_default_model(source_code, target_code)
    settings = TranslationSettings(model, text.languages[0] or source_code, text.languages[1] or target_code)
    write_translation(source, path, settings, workers, device, skip_language_check=options.skip_language_check)
    return replace(options, text=translated_text, translation_model=model)
