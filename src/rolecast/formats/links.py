"""Word alignment files: Pharaoh, GIZA++ A3 and NAACL.

Pharaoh   0-0 1p2 2-3:0.98               one line per pair, 0-based; p marks a possible link
A3        NULL ({ }) Show ({ 1 })        three lines per pair, 1-based
NAACL     7 2 3 S 0.9                    one line per link: pair, two 1-based indices, sure or possible, confidence
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from operator import attrgetter

from rolecast.errors import InputError, RolecastError
from rolecast.model import Link, Links
from rolecast.utils.files import PathLike, read_lines, write_text

_INTEGER = "([0-9]{1,9})"
_PHARAOH_LINK = re.compile(rf"{_INTEGER}([-pP?sS]){_INTEGER}(?::([01](?:\.[0-9]*)?))?")
_NAACL_LINE = re.compile(
    rf"\s*{_INTEGER}\s+{_INTEGER}\s+{_INTEGER}(?:\s+([SP]))?(?:\s+([01]?\.?[0-9]+))?\s*", re.IGNORECASE
)
_HEADER_ROW = re.compile(r"(.*(\t|\|\|\|))?[\w ]*(link|alignment)s?\s*", re.IGNORECASE)
_A3_HEADER = re.compile(rf"# Sentence pair \({_INTEGER}\)")
_A3_TARGET_INDICES = re.compile(r" \(\{((?: [0-9]{1,9})*) \}\)")
_LINK_SORT_KEY = attrgetter("source", "target", "sure", "probability")
_MAX_CACHE_SIZE = 100_000
_MAX_PAIR_COUNT = 100_000_000
_MIN_PAIRS_TO_INFER_BASE = 20


def read_links(
    path: PathLike,
    format: str | None = None,
    *,
    one_based: bool = False,
    pairs: int | None = None,
    encoding: str = "utf-8",
) -> Iterator[Links]:
    """Read a word alignment file.

    Args:
        path: The file.
        format: ``pharaoh``, ``a3`` or ``naacl``, or None to detect it from the first non-blank line.
        one_based: Whether Pharaoh indices start at 1.
        pairs: The expected number of sentence pairs. A3 and NAACL files can omit the last pairs.
        encoding: The character encoding, which matters where the file also contains the sentences.

    Returns:
        An iterator over each pair's links, sorted and 0-based.
    """
    if format not in (None, "pharaoh", "a3", "naacl"):
        raise RolecastError(f"There is no link format named {format!r}. Choose from pharaoh, a3, naacl.")
    lines = read_lines(path, encoding)
    leading_lines = _read_through_first_nonblank(lines)
    format = format or _detect_link_format(leading_lines[-1] if leading_lines else "")
    numbered_lines = enumerate(chain(leading_lines, lines), 1)
    if format == "a3":
        return _order_pairs(path, _parse_a3(path, numbered_lines), pairs, allow_ids=False)
    if format == "naacl":
        return _order_pairs(path, _parse_naacl(path, numbered_lines), pairs, allow_ids=True)
    last_line_number = pairs
    if leading_lines and _HEADER_ROW.fullmatch(leading_lines[0]):
        last_line_number = pairs and pairs + 1
        next(numbered_lines)
    pair_lines = (
        (line_number, line)
        for line_number, line in numbered_lines
        if last_line_number is None or line_number <= last_line_number or line.strip()
    )
    return _parse_pharaoh(path, pair_lines, int(one_based))


def _read_through_first_nonblank(lines: Iterator[str]) -> list[str]:
    leading_lines = []
    for line in lines:
        leading_lines.append(line)
        if line.strip():
            break
    return leading_lines


def _detect_link_format(line: str) -> str:
    return "a3" if _A3_HEADER.match(line) else "naacl" if _NAACL_LINE.fullmatch(line) else "pharaoh"


def _parse_pharaoh(path: PathLike, lines: Iterable[tuple[int, str]], base: int) -> Iterator[Links]:
    link_cache: dict[str, Link] = {}  # Most files consist of the same few thousand links.
    for line_number, line in lines:
        if len(link_cache) > _MAX_CACHE_SIZE:
            link_cache.clear()
        cells = line.split()
        if ("\t" in line or "|||" in line) and not all(map(_PHARAOH_LINK.fullmatch, cells)):
            cells = re.split(r"\t|\|\|\|", line)[-1].split()  # The links follow the sentences.
        for cell in set(cells).difference(link_cache):
            if not (match := _PHARAOH_LINK.fullmatch(cell)):
                cause = f"{cell[:40]!r} is not a link such as 3-4"
                raise InputError(path, line_number, cause, "Check that this is the links file.")
            link_cache[cell] = link = Link(
                int(match[1]) - base, int(match[3]) - base, float(match[4] or 1), match[2] in "-sS"
            )
            if min(link.source, link.target) < 0:
                remedy = "The links count from 0, not from 1: omit --one-based."
                raise InputError(path, line_number, f"link {cell} contains index 0", remedy)
        yield _normalize_links(map(link_cache.__getitem__, cells))


def _normalize_links(links: Iterable[Link]) -> Links:
    """Sort and deduplicate ``links``. A link that is listed as both sure and possible is sure."""
    return tuple({(link.source, link.target): link for link in sorted(links, key=_LINK_SORT_KEY)}.values())


def _parse_a3(path: PathLike, lines: Iterator[tuple[int, str]]) -> dict[int, list[Link]]:
    links_by_pair: dict[int, list[Link]] = {}
    for line_number, line in lines:
        if not line.strip():
            continue
        header, body_lines = _A3_HEADER.match(line), [text for _, text in islice(lines, 2)]
        if not header or len(body_lines) < 2 or not body_lines[1].startswith("NULL ({"):
            cause = "this line does not start a three-line GIZA++ record"
            raise InputError(path, line_number, cause, "Check for a missing line.")
        if int(header[1]) in links_by_pair:
            cause = f"pair {header[1]} occurs twice"
            raise InputError(path, line_number, cause, "Check whether two files were concatenated.")
        links_by_pair[int(header[1])] = [
            Link(source_index, int(target_number) - 1)
            for source_index, target_numbers in enumerate(_A3_TARGET_INDICES.findall(body_lines[1])[1:])
            for target_number in target_numbers.split()
            if int(target_number)
        ]
    return links_by_pair


def _parse_naacl(path: PathLike, lines: Iterable[tuple[int, str]]) -> dict[int, list[Link]]:
    links_by_pair: dict[int, list[Link]] = {}
    for line_number, line in lines:
        if not line.strip():
            continue
        if not (match := _NAACL_LINE.fullmatch(line)):
            cause = "this is not a NAACL link such as '7 2 3 S'"
            raise InputError(path, line_number, cause, "Correct or remove the line.")
        links, source, target = links_by_pair.setdefault(int(match[1]), []), int(match[2]), int(match[3])
        if source and target:
            links.append(Link(source - 1, target - 1, float(match[5] or 1), match[4] not in ("P", "p")))
    return links_by_pair


def _order_pairs(
    path: PathLike, links_by_pair: dict[int, list[Link]], pair_count: int | None, *, allow_ids: bool
) -> Iterator[Links]:
    """Return each pair's links in corpus order. With ``allow_ids``, the keys may be sentence ids, not positions."""
    min_key, max_key = min(links_by_pair, default=1), max(links_by_pair, default=0)
    base = min(min_key, 1)
    keys: Sequence[int] = range(base, base + (pair_count or max_key + 1 - base))
    # NAACL's trial sets use ids such as 1001, 1002, 1005.
    if allow_ids and (min_key > 1000 if pair_count is None else max_key > pair_count):
        keys = range(min_key, max_key + 1) if pair_count == max_key + 1 - min_key else sorted(links_by_pair)
    if len(keys) > _MAX_PAIR_COUNT or pair_count not in (None, len(keys)) or (links_by_pair and max_key not in keys):
        cause = f"the pairs are numbered {min_key} to {max_key}"
        if pair_count:
            cause += f", but the text has {pair_count}"
        raise InputError(path, None, cause, "Check that the links belong to this text.")
    return (_normalize_links(links_by_pair.get(key, ())) for key in keys)


def format_link(source: int, target: int, sure: bool = True) -> str:
    """Return the Pharaoh notation of the link from token ``source`` to ``target``: ``0-1`` if ``sure``, or ``0p1``."""
    return f"{source}{'-' if sure else 'p'}{target}"


def append_probabilities(link_texts: Iterable[str], probabilities: Iterable[float]) -> list[str]:
    """Return each of ``link_texts`` (from ``format_link``) with its entry in ``probabilities``, as ``0-1:0.98``."""
    return [f"{text}:{probability:.2f}" for text, probability in zip(link_texts, probabilities, strict=True)]


def format_link_line(link_texts: Iterable[str]) -> str:
    """Return the Pharaoh line, with its newline, for one pair's ``link_texts`` (from ``format_link``)."""
    return " ".join(link_texts) + "\n"


def write_links(links: Iterable[Links], path: PathLike) -> None:
    """Write each pair's ``links`` to ``path`` as a line of 0-based Pharaoh links, without probabilities."""
    with write_text(path) as stream:
        for pair_links in links:
            stream.write(format_link_line([format_link(link.source, link.target, link.sure) for link in pair_links]))


@dataclass
class _IndexEvidence:
    """Which index conventions are consistent with all the links so far."""

    has_zero_index: bool = False
    fits_one_based: bool = True
    fits_reversed: bool = True
    fits_reversed_one_based: bool = True

    def add_pair(self, links: Links, source_length: int, target_length: int) -> bool:
        """Record one pair's non-empty ``links``, and return whether they are within the two sentence lengths."""
        max_source, max_target = max(link.source for link in links), max(link.target for link in links)
        self.has_zero_index = self.has_zero_index or any(link.source == 0 or link.target == 0 for link in links)
        self.fits_one_based &= max_source <= source_length and max_target <= target_length
        self.fits_reversed &= max_source < target_length and max_target < source_length
        self.fits_reversed_one_based &= max_source <= target_length and max_target <= source_length
        return max_source < source_length and max_target < target_length

    def suggest_remedy(self) -> str:
        """Return the likeliest cause of out-of-range links, with its remedy."""
        if not self.has_zero_index and self.fits_one_based:
            return "The links seem to count from 1: pass --one-based."
        if self.fits_reversed:
            return "The links seem reversed: the source token must come first."
        if not self.has_zero_index and self.fits_reversed_one_based:
            return "The links seem reversed, and to count from 1: put the source token first, and pass --one-based."
        return (
            "The text may have been retokenized after alignment. If it is already tokenized, pass --tokenized. "
            "If `rolecast align` produced the links, run it with --source-lang and --target-lang."
        )


def check_links(path: PathLike, links: Iterable[Links], lengths: Iterable[tuple[int, int]]) -> None:
    """Raise ``InputError``, naming the likely cause, if the links cannot belong to the text.

    Args:
        path: The links file, for error messages.
        links: Each pair's links.
        lengths: Each pair's source and target token counts.
    """
    evidence = _IndexEvidence()
    line_count = pair_count = linked_pair_count = 0
    has_surplus_links = False
    first_range_error: tuple[int, str] | None = None
    for line_number, (pair_links, pair_lengths) in enumerate(zip_longest(links, lengths), 1):
        line_count += pair_links is not None
        pair_count += pair_lengths is not None
        if not pair_links:
            continue
        if pair_lengths is None:
            has_surplus_links = True
            continue
        linked_pair_count += 1
        if not evidence.add_pair(pair_links, *pair_lengths) and first_range_error is None:
            first_range_error = line_number, _describe_range_error(pair_links, *pair_lengths)
    if line_count < pair_count or has_surplus_links:
        cause = f"there are links for {line_count:,} pairs, but the text has {pair_count:,}"
        raise InputError(path, None, cause, "Each pair needs a line, which is empty if the pair has no links.")
    if first_range_error:
        raise InputError(path, *first_range_error, evidence.suggest_remedy())
    if linked_pair_count >= _MIN_PAIRS_TO_INFER_BASE and not evidence.has_zero_index:
        raise InputError(path, None, "no link refers to the first token of any sentence", evidence.suggest_remedy())


def _describe_range_error(links: Links, source_length: int, target_length: int) -> str:
    link = next(link for link in links if link.source >= source_length or link.target >= target_length)
    side, token_index, length = "source", link.source, source_length
    if token_index < length:
        side, token_index, length = "target", link.target, target_length
    link_text = format_link(link.source, link.target)
    return f"link {link_text} needs {side} token {token_index}, but the sentence has {length} tokens"
