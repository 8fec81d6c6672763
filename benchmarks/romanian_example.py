"""The worked example in docs/framenet-to-romanian.md, end to end, with its export validated by the schema and NLTK.

    python benchmarks/romanian_example.py FRAMENET_DIRECTORY WORK_DIRECTORY

Running it again in the same directory reuses the completed steps.
"""

import shutil
import sys
from pathlib import Path

import nltk
from common import DATA, print_table, run_rolecast
from lxml import etree
from nltk.corpus.reader import FramenetCorpusReader

from rolecast.formats import read_corpus
from rolecast.runs.directory import RunDirectory

NEW_TEXT = """\
Primăria a cumpărat trei autobuze de la o firmă din Cluj.
Delegația a sosit ieri la București.
Ministrul a declarat că spitalul va fi construit anul viitor.
"""


def run_example(framenet: Path, work_directory: Path) -> None:
    languages = "--source-lang", "en", "--target-lang", "ro"
    text, run, labeller = work_directory / "ro.txt", work_directory / "run", work_directory / "ro.labeller"
    bitext = "--bitext", DATA / "romanian" / "sts.en.txt.gz", DATA / "romanian" / "sts.ro.txt.gz"
    shutil.rmtree(work_directory / "framenet-ro", ignore_errors=True)
    (work_directory / "new.txt").write_text(NEW_TEXT, encoding="utf-8")
    commands = {
        "translate": [framenet, *languages, "--model", "google-t5/t5-small", "--beam", 1, "-o", text],
        "transfer": [framenet, text, *languages, *bitext, "--inventory", framenet, "-o", run],
        "convert": [run, f"{work_directory}/framenet-ro/", "--to", "framenet", "--frame-index", framenet],
        "train": [run, "--lang", "ro", "--inventory", framenet, "-o", labeller],
        "label": [work_directory / "new.txt", "--model", labeller, "-o", work_directory / "new.jsonl"],
    }
    measurements = [[f"`{name}`", *run_rolecast(name, *arguments)] for name, arguments in commands.items()]
    print_table(["Step", "Seconds", "GB"], measurements)
    print(RunDirectory.open(run).manifest.summary, end="\n\n")
    for sentence in read_corpus(work_directory / "new.jsonl"):
        for proposition in sentence.propositions:
            roles = "; ".join(f"{argument.role}: {sentence.label_text(argument)}" for argument in proposition.arguments)
            print(sentence.label_text(proposition), proposition.sense, roles, sep="\t")


def check_lexical_units(framenet: Path, export: Path) -> None:
    for pattern, schema_name in (("lu/*.xml", "lexUnit"), ("frame/*.xml", "frame"), ("luIndex.xml", "luIndex")):
        schema = etree.XMLSchema(file=str(framenet / "schema" / f"{schema_name}.xsd"))
        for file in export.glob(pattern):
            schema.assertValid(etree.parse(file))
    nltk.data.path.append(str(export))
    units = FramenetCorpusReader(str(export), []).lus()
    if [len(unit.exemplars) for unit in units] != [unit.sentenceCount.annotated for unit in units]:
        sys.exit("NLTK reads other exemplars than the frame files count.")
    exemplar_count = sum(len(unit.exemplars) for unit in units)
    print(f"\n{export.name}: NLTK lists {len(units):,} valid lexical units with {exemplar_count:,} exemplars.")


def check_export(framenet: Path, work_directory: Path) -> None:
    export = work_directory / "framenet-ro"
    schema = etree.XMLSchema(file=str(framenet / "schema" / "fullText.xsd"))
    files = sorted(export.glob("fulltext/*.xml"))
    for file in files:
        schema.assertValid(etree.parse(file))
    index_schema = etree.XMLSchema(file=str(framenet / "schema" / "fulltextIndex.xsd"))
    index_schema.assertValid(etree.parse(export / "fulltextIndex.xml"))

    check_lexical_units(framenet, export)
    sentences = [
        sentence for document in FramenetCorpusReader(str(export), []).docs() for sentence in document.sentence
    ]
    nltk_frames = sorted(
        (sentence.text, annotation.frame.name, [sentence.text[start:end] for start, end in annotation.Target])
        for sentence in sentences
        for annotation in sentence.annotationSet[1:]
    )
    expected_frames = sorted(
        (sentence.text, proposition.sense, sentence.label_text(proposition).split(" … "))
        for sentence in read_corpus(work_directory / "run" / "corpus.jsonl")
        for proposition in sentence.propositions
    )
    if nltk_frames != expected_frames:
        sys.exit(f"NLTK reads {len(nltk_frames):,} frames, which differ from the run's {len(expected_frames):,}.")
    print(
        f"\n{len(files)} files are valid. NLTK reads {len(sentences):,} sentences and all {len(nltk_frames):,} frames."
    )


if __name__ == "__main__":
    release, work_directory = (Path(argument).resolve() for argument in sys.argv[1:])
    work_directory.mkdir(parents=True, exist_ok=True)
    run_example(release, work_directory)
    check_export(release, work_directory)
