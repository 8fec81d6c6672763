"""Helpers for tests that read a small corpus file and compare its labels."""

from rolecast.formats import read_corpus


def write_table(path, content):
    """Write ``content`` to ``path``, with a tab for each run of spaces in a line that is not a comment."""
    lines = (line.strip() for line in content.strip("\n").splitlines())
    path.write_text("".join((line if line[:1] == "#" else "\t".join(line.split())) + "\n" for line in lines), "utf-8")
    return path


def describe_labels(sentences):
    """Return a line such as ``bake.01 bakes [A0 Ilse]`` for each proposition of ``sentences``."""
    return [
        " ".join(
            [
                f"{proposition.sense} {sentence.label_text(proposition)}".strip(),
                *(f"[{argument.role} {sentence.label_text(argument)}]" for argument in proposition.arguments),
            ]
        )
        for sentence in sentences
        for proposition in sentence.propositions
    ]


def read_labels(path, *arguments, **options):
    return describe_labels(read_corpus(path, *arguments, **options))
