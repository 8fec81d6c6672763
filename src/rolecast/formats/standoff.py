"""Joining of a stand-off file, which has only labels, to the corpus that has its words."""

from collections.abc import Iterable, Iterator

from msgspec import structs

from rolecast.errors import InputError
from rolecast.model import Sentence
from rolecast.utils.files import PathLike

_REMEDY = "Check that the words are from the release that was annotated. UP 2.0 requires UD 2.9."


def join_by_position(
    label_sentences: Iterable[Sentence], word_sentences: Iterable[Sentence], labels_path: PathLike, words_path: PathLike
) -> Iterator[Sentence]:
    """Yield each of ``word_sentences`` with the labels of the one of ``label_sentences`` at the same index.

    This is for formats with no sentence ids. ``labels_path`` and ``words_path`` are for error messages.
    """
    unread_sentences = iter(word_sentences)
    remedy = "Pass two files with the same sentences, in the same order and with the same tokens."
    for labels in label_sentences:
        if (sentence := next(unread_sentences, None)) is None:
            raise InputError(labels_path, None, f"sentence {labels.id} is not in {words_path}", remedy)
        if not labels.words or (not sentence.words and len(labels.words) == 1):  # Skipped, or a placeholder row.
            yield Sentence(sentence.id, "")
        else:
            yield _add_labels(sentence, labels, labels_path, words_path, remedy)


def join_by_id(
    label_sentences: Iterable[Sentence], word_sentences: Iterable[Sentence], labels_path: PathLike, words_path: PathLike
) -> Iterator[Sentence]:
    """Yield, for each of ``label_sentences``, the one of ``word_sentences`` with its id, with the labels added.

    ``labels_path`` and ``words_path`` are for error messages. If both inputs have the same order, nothing is buffered.
    """
    unread_sentences = iter(word_sentences)
    buffered_by_id: dict[str, Sentence] = {}
    for labels in label_sentences:
        if not labels.words:
            yield labels
            continue
        while labels.id not in buffered_by_id:
            if (next_sentence := next(unread_sentences, None)) is None:
                raise InputError(labels_path, None, f"sentence {labels.id} is not in {words_path}", _REMEDY)
            buffered_by_id[next_sentence.id] = next_sentence
        yield _add_labels(buffered_by_id.pop(labels.id), labels, labels_path, words_path, _REMEDY)


def _add_labels(
    sentence: Sentence, labels: Sentence, labels_path: PathLike, words_path: PathLike, remedy: str
) -> Sentence:
    if len(sentence.words) != len(labels.words):
        cause = f"sentence {labels.id} has {len(labels.words)} words, but {len(sentence.words)} in {words_path}"
        raise InputError(labels_path, None, cause, remedy)
    return structs.replace(sentence, propositions=labels.propositions, coverage=labels.coverage)
