"""``rolecast.search``: finds predicates in a corpus or a run."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Literal, overload

from rolecast.corpus.query import PredicateQuery
from rolecast.corpus.search_index import SearchIndex, SearchMatch
from rolecast.errors import InputError, RolecastError
from rolecast.formats import Corpus, read_corpus
from rolecast.runs.directory import STEPS_DIRECTORY, RunDirectory
from rolecast.utils.files import PathLike, get_cache_directory, is_stream
from rolecast.utils.hashing import compute_digest
from rolecast.utils.progress import log
from rolecast.utils.version import __version__

_INDEX_VERSION = 1
_MIN_INDEXED_BYTES = 500_000
"""A smaller corpus is indexed in memory, and leaves no file."""

SenseCounts = Counter[tuple[str, str | None]]


@overload
def search(input: PathLike, *, count: Literal[False] = False, **options: str | int | None) -> Iterator[SearchMatch]: ...
@overload
def search(input: PathLike, *, count: Literal[True], **options: str | int | None) -> SenseCounts: ...
def search(  # type: ignore[misc]
    input: PathLike,
    *,
    lemma: str | None = None,
    sense: str | None = None,
    role: str | None = None,
    relation: str | None = None,
    preposition: str | None = None,
    text: str | None = None,
    count: bool = False,
    limit: int | None = None,
    from_: str | None = None,
    encoding: str = "utf-8",
    skip_damaged: bool = False,
) -> Iterator[SearchMatch] | SenseCounts:
    """Find the predicates that satisfy all conditions. The first search of a large corpus builds an index.

    Case and accents are ignored. In a condition, ``*`` matches any characters and ``|`` separates alternatives.

    Args:
        input: A corpus, or a run, which is read with its review decisions applied.
        lemma: The predicate's lexicon entry, or one of that entry's words.
        sense: Its roleset or frame.
        role: The role of one of its arguments.
        relation: That argument's dependency relation to the predicate.
        preposition: The lemma of that argument's adposition or conjunction.
        text: Consecutive words in that argument or, if no condition is about an argument, in the sentence.
        count: Return counts instead of matches.
        limit: The maximum number of matches or, with ``count``, of the most frequent lemmas and senses.
        from_: The corpus's format. Detected by default.
        encoding: The corpus's character encoding.
        skip_damaged: Skip malformed sentences instead of raising an error.

    Returns:
        An iterator over the matches in corpus order or, with ``count``, their number by lemma and sense.
    """
    if limit is not None and limit < 1:
        raise RolecastError(f"--limit is {limit}, but it must be at least 1.")
    query = PredicateQuery(lemma, sense, role, relation, preposition, text)
    index = _open_index(input, from_, encoding, skip_damaged)
    if (relation or preposition) and not index.has_syntax():
        index.close()
        remedy = "Parse it with `rolecast convert CORPUS parsed.jsonl --lang LANGUAGE`, or search with --text."
        raise InputError(input, None, "its arguments have no syntax for --relation and --preposition to match", remedy)
    if not count:
        return _iter_matches(index, query, limit)
    with closing(index):
        counts = index.count_matches(query)
    return Counter(dict(sorted(counts.items(), key=lambda item: (-item[1], item[0][0], item[0][1] or ""))[:limit]))


def _iter_matches(index: SearchIndex, query: PredicateQuery, limit: int | None) -> Iterator[SearchMatch]:
    with closing(index):
        yield from islice(index.find_matches(query), limit)


def _open_index(input: PathLike, format: str | None, encoding: str, skip_damaged: bool) -> SearchIndex:
    cache_path = get_cache_directory() / "search" / f"{compute_digest(os.fsencode(Path(input).resolve()))}.sqlite"
    if RunDirectory.is_run(input):
        run = RunDirectory.open(input)
        files = [run.corpus_path, *run.review_path.glob("decisions.sqlite")]
        read_sentences = partial(_read_run, run)
        if os.access(run.path, os.W_OK):
            cache_path = run.path / STEPS_DIRECTORY / "search.sqlite"
    else:
        corpus = read_corpus(input, format, encoding=encoding, skip_damaged=skip_damaged)
        corpus.require_words()
        if is_stream(input):
            return SearchIndex.in_memory(corpus)
        files, read_sentences = [Path(path) for path in corpus.files], partial(lambda: corpus)
    statuses = [path.stat() for path in files]
    if sum(status.st_size for status in statuses) < _MIN_INDEXED_BYTES:
        return SearchIndex.in_memory(read_sentences())

    def read_for_indexing() -> Corpus:
        log.info("Building the search index %s. Later searches reuse it.", cache_path)
        return read_sentences()

    revisions = [(status.st_size, status.st_mtime_ns, status.st_ctime_ns) for status in statuses]
    cache_key = compute_digest(_INDEX_VERSION, __version__, revisions, format, encoding, skip_damaged)
    return SearchIndex.open_file(cache_path, cache_key, read_for_indexing)


def _read_run(run: RunDirectory) -> Corpus:
    from rolecast.annotations.reviewed_run import read_reviewed_corpus  # A search with an index does not need it.

    return read_reviewed_corpus(run)
