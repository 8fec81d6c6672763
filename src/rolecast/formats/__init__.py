"""Readers and writers for corpora, word links and parallel text.

The model indexes tokens from 0 with half-open spans. Only this package knows the files' index conventions.
"""

from rolecast.formats.corpus import Corpus, read_corpus, write_corpus
from rolecast.formats.links import check_links, read_links, write_links
from rolecast.formats.parallel import is_parallel, read_parallel
from rolecast.formats.registry import FORMATS, INPUT_FORMATS, get_file_extension, resolve_output_format

__all__ = [
    "FORMATS",
    "INPUT_FORMATS",
    "Corpus",
    "check_links",
    "get_file_extension",
    "is_parallel",
    "read_corpus",
    "read_links",
    "read_parallel",
    "resolve_output_format",
    "write_corpus",
    "write_links",
]
