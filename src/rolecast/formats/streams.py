"""The input of a format's reader (``Source``) and the output of its writer (``Sink``)."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TextIO, TypeVar

from rolecast.errors import InputError
from rolecast.model import CorpusInfo, Sentence
from rolecast.model.limits import MAX_TEXT_LENGTH
from rolecast.model.limits import MAX_WORD_COUNT as MAX_WORD_COUNT
from rolecast.utils.files import PathLike, read_lines

RecordT = TypeVar("RecordT")

MAX_ROW_COUNT = 20 * MAX_WORD_COUNT
"""The limit per sentence on the lines or nodes that are read before its words can be counted."""
MAX_RECORD_SIZE = 20_000_000
"""The limit per annotated sentence, after decompression: characters in a column file, bytes in XML."""
NO_SENSE = "?"
"""The placeholder for a predicate with no sense, in a format that requires a roleset or a frame."""
NO_ROLE = "?"
"""The role of an argument that an annotator marked but did not name."""


@dataclass(frozen=True)
class Source:
    """An input file and its reading options."""

    path: PathLike
    encoding: str = "utf-8"
    tokenized: bool = False
    skipped_errors: list[InputError] | None = None
    """Collects the errors of malformed sentences. If None, the first error is raised."""
    unread_annotation: dict[str, None] = field(default_factory=dict, compare=False)
    """An ordered set of the columns and layers that the reader left out."""

    def report_unread(self, description: str) -> None:
        """Record that the annotation with ``description``, such as ``column 3``, is in the file but is not read."""
        self.unread_annotation[description] = None

    def read_lines(self) -> Iterator[str]:
        """Return an iterator over the decoded lines, without line terminators."""
        return read_lines(self.path, self.encoding)

    def build_error(
        self, line_number: int | None, cause: str, remedy: str = "Correct it, or pass --skip-damaged."
    ) -> InputError:
        """Return an error with ``cause`` and ``remedy``, located at ``line_number`` (None for the whole file)."""
        return InputError(self.path, line_number, cause, remedy)

    def build_size_error(self, line_number: int | None, remedy: str) -> InputError:
        """Return the error, with ``remedy``, for a sentence at ``line_number`` that exceeds a size limit."""
        cause = (
            f"the sentence has more than {MAX_WORD_COUNT:,} words, {MAX_TEXT_LENGTH:,} characters of text "
            f"or {MAX_RECORD_SIZE:,} characters with its annotation"
        )
        return self.build_error(line_number, cause, remedy)

    def parse_records(
        self, records: Iterable[RecordT], parse_record: Callable[[RecordT, str], Sentence], *, check_size: bool = True
    ) -> Iterator[Sentence]:
        """Yield ``parse_record(record, default_id)`` for each of ``records``. The default ids are "1", "2" and so on.

        A skipped record yields an empty sentence, so that later sentences stay aligned with their translations.
        Without ``check_size``, ``parse_record`` must apply its own limit on a sentence's length.
        """
        for record_number, record in enumerate(records, 1):
            try:
                sentence = parse_record(record, str(record_number))
                if check_size and (len(sentence.words) > MAX_WORD_COUNT or len(sentence.text) > MAX_TEXT_LENGTH):
                    raise self.build_size_error(None, f"It is sentence {record_number}. Split it.")
            except InputError as error:
                if self.skipped_errors is None:
                    raise
                self.skipped_errors.append(error)
                sentence = Sentence(str(record_number), "")
            yield sentence


@dataclass(frozen=True)
class Sink:
    """An output stream, with the corpus metadata and the counts of the data that could not be written."""

    stream: TextIO
    info: CorpusInfo
    extension: str
    losses: Counter[str] = field(default_factory=Counter)
