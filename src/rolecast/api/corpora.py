"""``rolecast.read``, ``rolecast.write`` and ``rolecast.open_run``."""

from collections import Counter
from collections.abc import Iterable

from rolecast.annotations.reviewed_run import read_reviewed_corpus
from rolecast.api.arguments import derive_missing_parts, get_required_parts
from rolecast.api.outputs import check_output
from rolecast.api.writing import resolve_format, write_output
from rolecast.formats import Corpus, read_corpus
from rolecast.formats.corpus import deduplicate_ids
from rolecast.model import CorpusInfo, Sentence
from rolecast.runs.directory import RunDirectory
from rolecast.utils.files import PathLike


def read(
    path: PathLike,
    format: str | None = None,
    *,
    tokenized: bool = False,
    encoding: str = "utf-8",
    skip_damaged: bool = False,
) -> Corpus:
    """Open a corpus for streaming.

    Args:
        path: A corpus file, a directory of them, or a run, which is read with its review decisions applied.
        format: The corpus format. Detected by default.
        tokenized: Text input is already tokenized at spaces.
        encoding: The input's character encoding.
        skip_damaged: Read malformed sentences as empty instead of raising an error.

    Returns:
        An iterable of sentences. Every iteration reads from disk again.
    """
    if RunDirectory.is_run(path):
        return read_reviewed_corpus(RunDirectory.open(path))
    return read_corpus(path, format, tokenized=tokenized, encoding=encoding, skip_damaged=skip_damaged)


def write(
    sentences: Iterable[Sentence], path: PathLike, format: str | None = None, *, info: CorpusInfo | None = None
) -> Counter[str]:
    """Write a corpus, deriving argument heads or spans where the format requires them.

    Args:
        sentences: The sentences to write. Duplicate ids get a suffix.
        path: The output file, or a path ending in a separator for one file per document.
        format: A corpus format, ``csv``, ``tsv`` or ``parquet``. Inferred from the extension of ``path`` by default.
        info: The corpus's language and inventory. Defaults to those of ``sentences``, if ``read`` returned it.

    Returns:
        Counts of what the format cannot represent, keyed by a description.
    """
    format = resolve_format(path, format)
    corpus = sentences if isinstance(sentences, Corpus) else None
    check_output(path, *(corpus.files if corpus else ()), format=format, allow_directory=True)
    info = info or (corpus.info if corpus else CorpusInfo())
    derivation_losses: Counter[str] = Counter()
    sentences = derive_missing_parts(
        deduplicate_ids(sentences), get_required_parts(format), info.language, derivation_losses
    )
    return write_output(sentences, path, format, info) + derivation_losses


def open_run(path: PathLike) -> RunDirectory:
    """Return the run in the directory ``path``, as ``transfer`` returned it."""
    return RunDirectory.open(path)
