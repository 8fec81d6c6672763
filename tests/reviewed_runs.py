"""Small runs for review tests, built by ``transfer`` from given links."""

from msgspec.structs import replace
from toy import build_proposition, build_sentence, write_lines

import rolecast
from rolecast.annotations.reviewed_run import read_reviewed_corpus
from rolecast.formats import write_corpus
from rolecast.inventory import Inventory, Role, Sense
from rolecast.model import CorpusInfo, Sentence
from rolecast.review_server.session import ReviewSession
from rolecast.runs.directory import RunDirectory

DIAGONAL = "0-0 1-1 2-2 3-3"
# Each row is (source text, target text, links, sense, roles), optionally followed by the index of the source
# predicate, which is otherwise 1, and by further propositions.
PROPBANK = [
    ("Anna steals red bikes", "Anna vole vélos rouges", "0-0 1-1 2-3 3-2", "steal.01", {"ARG0": 0, "ARG1": 3}),
    ("Paul flies kites today", "Paul vole cerfs aujourd'hui", DIAGONAL, "fly.01", {"ARG0": 0, "ARGM-LOC": 3}),
    ("Marc flies jewels today", "Marc vole bijoux aujourd'hui", DIAGONAL, "fly.01", {"ARG0": 0, "ARGM-LOC": 3}),
    ("Lise flies coins today", "Lise vole pièces aujourd'hui", DIAGONAL, "fly.01", {"ARG0": 0, "ARGM-LOC": 3}),
    ("Cats eat fish daily", "Chats mangent poisson souvent", "0-0:0.6 1-1:0.6", "eat.01", {"ARG0": 0, "ARG1": 2}),
]
FRAMENET = [
    ("Ion sold two old horses", "Ion a vândut doi cai bătrâni", "0-0 1-2 2-3 4-4", "Commerce_sell",
     {"Seller": (0, 1), "Goods": (2, 5)}),
    ("Dana ate a red apple", "דנה אכלה תפוח אדום מאוד", "0-0 1-1 4-2 3-3", "Ingestion", {"Ingestibles": (2, 5)}),
    ("Ken ate apples", "𠮷 は 林 檎 を 食 べ た", "0-0 1-5 2-2 2-3", "Ingestion", {"Ingestibles": (2, 3)}),
    ("<b>x</b> saw it", "<img/src=x/onerror=alert(1)> a <script>alert(2)</script>", "0-0 1-1 2-2", "<i>See</i>",
     {'"><u>': (0, 1)}),
]  # fmt: skip


def _build_source(text, _target, _links, sense, roles, anchor=1, *propositions):
    return build_sentence(text, build_proposition(anchor if sense else None, sense, **roles), *propositions)


def build_run(directory, rows=PROPBANK, inventory="propbank", **options) -> RunDirectory:
    """Return a run of ``rows``, like those above. Reusing ``directory`` is a rerun."""
    directory.mkdir(exist_ok=True)
    sources = [replace(_build_source(*row), id=str(line_number)) for line_number, row in enumerate(rows, 1)]
    write_corpus(sources, directory / "source.jsonl", info=CorpusInfo("en", inventory))
    return rolecast.transfer(
        directory / "source.jsonl",
        write_lines(directory / "target.txt", [row[1] for row in rows]),
        links=write_lines(directory / "links.txt", [row[2] for row in rows]),
        source_lang="en",
        target_lang="fr",
        output=directory / "run",
        method="direct",
        tokenized=True,
        source_pipeline="none",
        target_pipeline="none",
        workers=1,
        **options,
    )


def apply_edits(session: ReviewSession, pair_index, *edits, reviewer="ana"):
    """Submit ``edits`` in order to the pair at ``pair_index``, and return the last edit's message."""
    for edit in edits:
        version = session.get_pair_state(pair_index, reviewer).version
        message = session.submit_edit(pair_index, reviewer, version, edit)
    return message


def save_inventory(directory, name, roles_by_sense):
    """Write an inventory to ``directory``, and return its path. The core roles of a sense are separated by spaces."""
    senses = [
        Sense(sense, "", tuple(Role(role, True, "") for role in roles.split()), ())
        for sense, roles in roles_by_sense.items()
    ]
    Inventory(name, None, senses).save(directory / "inventory.json")
    return str(directory / "inventory.json")


def read_labels(run, **options):
    """Return the ``format_labels`` of each sentence that ``run`` exports with ``options``."""
    return [format_labels(target) for target in read_reviewed_corpus(run, **options)]


def format_labels(labelled: Sentence):
    """Return a string for each label of ``labelled``, with an asterisk if a reviewer accepted it."""
    return [
        f"{getattr(label, 'role', None) or label.sense} {labelled.label_text(label)}".strip()
        + "*" * (label.provenance.method == "review")
        for annotation in labelled.propositions
        for label in ([annotation] if annotation.predicate else []) + list(annotation.arguments)
    ]
