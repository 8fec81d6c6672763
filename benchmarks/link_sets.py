"""The public sets of gold word links, converted to the files that `rolecast align` and the scorer take."""

import re
from pathlib import Path
from typing import NamedTuple

from common import DATA, run_scorer
from xopen import xopen

from rolecast.formats.links import format_link

XL_WA = ("bg", "da", "es", "et", "hu", "it", "nl", "pt", "ru", "sl")
HANSARDS = DATA / "hansards" / "en.txt.gz", DATA / "hansards" / "fr.txt.gz"
HANSARD_GOLD_PAIRS = 447


class LinkSet(NamedTuple):
    source: Path
    target: Path
    gold: Path
    base: int
    """The index of a first token in ``gold``."""

    def compute_aer(self, links: Path) -> float:
        """Return the alignment error rate of the Pharaoh file ``links``."""
        return run_scorer("score_links", self.gold, links, "--gold-base", self.base)["aer"]


def read_lines(path: Path) -> list[str]:
    with xopen(path, encoding="utf-8") as stream:
        return [line.rstrip("\n") for line in stream]


def write_columns(work_directory: Path, name: str, *columns: list[str]) -> list[Path]:
    """Write each of ``columns`` to a text file in ``work_directory``, named after ``name``, and return the paths."""
    paths = [work_directory / f"{name}.{index}.txt" for index in range(len(columns))]
    for path, column in zip(paths, columns, strict=True):
        path.write_text("".join(line + "\n" for line in column), encoding="utf-8")
    return paths


def prepare_english_french(work_directory: Path) -> LinkSet:
    source, target = write_columns(
        work_directory, "en-fr", *(read_lines(path)[:HANSARD_GOLD_PAIRS] for path in HANSARDS)
    )
    return LinkSet(source, target, DATA / "hansards" / "first-447.gold", 1)


def prepare_remaining_hansards(work_directory: Path) -> list[Path]:
    return write_columns(work_directory, "hansards", *(read_lines(path)[HANSARD_GOLD_PAIRS:] for path in HANSARDS))


def prepare_romanian_english(work_directory: Path) -> LinkSet:
    rows = [line.split("|||") for line in read_lines(DATA / "romanian" / "wpt03.ro-en.txt")]
    return LinkSet(
        *write_columns(work_directory, "ro-en", *zip(*rows, strict=True)), DATA / "romanian" / "wpt03.gold", 1
    )


def prepare_xl_wa(work_directory: Path, language: str) -> LinkSet:
    rows = [line.split("\t") for line in read_lines(DATA / "xl-wa" / f"{language}.tsv")]
    return LinkSet(*write_columns(work_directory, language, *zip(*rows, strict=True)), 0)


def prepare_naacl_trial(work_directory: Path) -> LinkSet:
    trial = DATA / "hansards" / "naacl-trial"
    source, target = (
        dict(re.findall(r"snum=(\d+)>(.*)</s>", (trial / f"trial.{side}").read_text("utf-8"))) for side in "ef"
    )
    gold = dict.fromkeys(source, "")
    for pair_id, source_index, target_index, link_type in map(str.split, read_lines(trial / "trial.wa")):
        gold[pair_id] += format_link(int(source_index), int(target_index), link_type == "S") + " "
    return LinkSet(
        *write_columns(work_directory, "trial", *(list(column.values()) for column in (source, target, gold))), 1
    )


def read_link_sets(path: Path) -> list[set[str]]:
    return [set(line.split()) for line in read_lines(path)]
