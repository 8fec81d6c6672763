"""The layouts of the CoNLL-style column formats, as data for ``column_reader``.

A layout names its columns. These names have a meaning, and any other column is preserved in ``Sentence.columns``:

ID, WORD_ID             The word's number, from 1 and from 0
FORM, LEMMA, POS, FEAT  With HEAD and DEPREL, the word and its analysis. ``SOURCE_COLUMNS`` lists their alternatives
PRED                    A roleset or a frame
TARGET                  A predicate's lemma, or ``-``
FRAMESET                The sense number of the lemma in TARGET or PREDICATE_LEMMA
ROLES                   A column per predicate, in the layout's notation
...                     Any number of columns that are not read
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

Notation = Literal["heads", "brackets", "tags"]
"""How a role column marks an argument: ``A0`` on its head, ``(A0*`` to ``*)``, or ``B-A0`` to ``E-A0``."""

ROLES, WILDCARD = "ROLES", "..."
CONLL_2012, PROPBANK_RELEASE, CONLL_2005 = "conll-2012", "propbank-release", "conll-2005"
CONLL_2008, OPEN_SESAME = "conll-2008", "open-sesame"
SOURCE_COLUMNS = {
    "words": ("SPLIT_FORM", "FORM"),
    "lemmas": ("SPLIT_LEMMA", "LEMMA", "PLEMMA"),
    "tags": ("SPLIT_POS", "POS", "PPOS"),
    "features": ("FEAT", "PFEAT"),
    "heads": ("HEAD", "PHEAD"),
    "relations": ("DEPREL", "PDEPREL"),
}
"""For each field of a sentence, the columns that can supply it. The first that is not blank is used."""


@dataclass(frozen=True)
class Layout:
    """The columns of a file, and the conventions of their cells."""

    name: str
    format: str
    """The format under which the layout is read."""
    columns: str
    notation: Notation
    blank: str = "-"
    requires_verb_label: bool = False
    """Whether the columns are so general that detection also requires a ``V`` label in a role column."""
    requires_tree: bool = False
    """Whether only the position of HEAD and DEPREL distinguishes the layout from others."""
    optional_column_count: int = 0
    """The number of columns before ROLES that a file with no labels may omit."""
    inventory: str | None = None
    export_format: str | None = None
    """Set if ``format`` cannot store the layout's labels."""

    @cached_property
    def leading_names(self) -> list[str]:
        """The names of the columns before ROLES."""
        return self.columns.partition(ROLES)[0].split()

    @cached_property
    def trailing_names(self) -> list[str]:
        """The names of the columns after ROLES."""
        return self.columns.partition(ROLES)[2].split()

    @property
    def min_width(self) -> int:
        """The column count of a sentence with no predicate."""
        return len(self.leading_names) + len(self.trailing_names) - self.optional_column_count


def _build_general_layout(name: str, columns: str, notation: Notation, inventory: str | None = None) -> Layout:
    return Layout(name, "conll12", columns, notation, requires_verb_label=True, inventory=inventory)


LAYOUTS = (
    Layout(
        OPEN_SESAME,
        "conll09",
        "ID FORM LEMMA PLEMMA FRAMENET_POS PPOS SENTENCE_NUMBER PFEAT HEAD PHEAD DEPREL PDEPREL LU PRED ROLES",
        "tags",
        blank="_",
        inventory="framenet",
        export_format="framenet",
    ),
    Layout(
        "conll-2009",
        "conll09",
        "ID FORM LEMMA PLEMMA POS PPOS FEAT PFEAT HEAD PHEAD DEPREL PDEPREL FILLPRED PRED ROLES",
        "heads",
        blank="_",
        optional_column_count=2,
    ),
    Layout(
        CONLL_2008,
        "conll09",
        "ID FORM LEMMA POS PPOS SPLIT_FORM SPLIT_LEMMA SPLIT_POS HEAD DEPREL PRED ROLES",
        "heads",
        blank="_",
        requires_tree=True,
    ),
    Layout(
        CONLL_2012,
        "conll12",
        "DOCUMENT PART WORD_ID FORM POS PARSE PREDICATE_LEMMA FRAMESET WORD_SENSE SPEAKER NAMES ROLES COREFERENCE",
        "brackets",
    ),
    Layout(PROPBANK_RELEASE, "conll12", "DOCUMENT PART WORD_ID FORM POS PARSE PREDICATE_LEMMA PRED ROLES", "brackets"),
    Layout(
        "propbank-br",
        "conll09",
        "ID FORM LEMMA POS MORPHOLOGY HEAD DEPREL FRAMESET TARGET ROLES",
        "heads",
        requires_tree=True,
        inventory="propbank",
    ),
    *(
        _build_general_layout("propbank-br", columns, "brackets", "propbank")
        for columns in (
            "ID FORM LEMMA POS MORPHOLOGY CLAUSE FULL_CLAUSE PARSE TARGET ROLES",
            "ID FORM LEMMA POS MORPHOLOGY CLAUSE FULL_CLAUSE PARSE FRAMESET TARGET ROLES",
        )
    ),
    _build_general_layout("senna", "FORM ... TARGET ROLES SENNA_PARSE", "brackets", "propbank"),
    *(
        _build_general_layout(CONLL_2005, columns, "brackets")
        for columns in (
            "TARGET ROLES",
            "ID FORM ... FRAMESET TARGET ROLES",
            "ID FORM ... TARGET ROLES",
            "FORM ... FRAMESET TARGET ROLES",
            "FORM ... TARGET ROLES",
        )
    ),
    *(
        _build_general_layout("senna", columns, "tags", "propbank")
        for columns in ("FORM ... TARGET ROLES SENNA_PARSE", "ID FORM ... TARGET ROLES", "FORM ... TARGET ROLES")
    ),
)
"""In order of precedence: a file has the first layout that fits it."""
