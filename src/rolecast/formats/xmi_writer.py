"""Writer for UIMA CAS XMI, for INCEpTION: DKPro Core's sentences, tokens, tags, trees, SemPred and SemArg."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import accumulate

from rolecast.errors import RolecastError
from rolecast.formats.brackets import split_into_segments
from rolecast.formats.losses import LABEL_CAPABILITIES, NO_PREDICATE_LOSS, SYNTAX_CAPABILITIES, Capability
from rolecast.formats.streams import Sink
from rolecast.formats.xmi_segmentation import Segmentation, segment_sentence
from rolecast.formats.xml import DECLARATION, escape_text, format_attributes
from rolecast.model import ROOT, Proposition, Sentence, Span

CAPABILITIES = SYNTAX_CAPABILITIES | LABEL_CAPABILITIES | {Capability.IDS, Capability.SPACING, Capability.WORDS}
CAPABILITIES |= {Capability.MULTIWORD_PREDICATES, Capability.SPANS, Capability.UNEXPRESSED, Capability.CHARACTERS}
NULL_KIND_LOSS = "kinds of null instantiation"
MAX_TEXT_BYTES = 9_000_000
"""The text is a single attribute, and XML parsers reject an attribute of over 10 MB."""

_PACKAGE_BY_PREFIX = {
    "seg": "segmentation/type",
    "pos": "lexmorph/type/pos",
    "morph": "lexmorph/type/morph",
    "dep": "syntax/type/dependency",
    "sem": "semantics/type",
}
_NAMESPACES = 'xmlns:xmi="http://www.omg.org/XMI" xmlns:cas="http:///uima/cas.ecore"'
_NAMESPACES += ' xmlns:tcas="http:///uima/tcas.ecore"' + "".join(
    f' xmlns:{prefix}="http:///de/tudarmstadt/ukp/dkpro/core/api/{package}.ecore"'
    for prefix, package in _PACKAGE_BY_PREFIX.items()
)


@dataclass
class _AnnotationWriter:
    sink: Sink
    last_id: int = 1  # Id 1 is the Sofa, which holds the text.
    member_ids: list[str] = field(default_factory=list)
    """The annotations that the view indexes."""
    utf16_offsets: list[int] = field(default_factory=list)
    """The UTF-16 offset in the document of each character of the current sentence, and of the sentence's end."""

    @property
    def document_length(self) -> int:
        """The UTF-16 length of the sentences so far, each with its newline."""
        return self.utf16_offsets[-1] + 1 if self.utf16_offsets else 0

    def write_annotation(self, type_name: str, span: Span | None, **features: str | None) -> str:
        """Write a ``type_name`` with ``features``, over ``span`` of the current sentence if any. Return its id."""
        self.last_id += 1
        annotation_id, offsets = str(self.last_id), ""
        if span is not None:
            offsets = f' sofa="1" begin="{self.utf16_offsets[span.start]}" end="{self.utf16_offsets[span.end]}"'
            self.member_ids.append(annotation_id)
        attributes = format_attributes(features, self.sink.losses)
        self.sink.stream.write(f' <{type_name} xmi:id="{annotation_id}"{offsets}{attributes}/>\n')
        return annotation_id

    def write_sentence(self, sentence: Sentence, segmentation: Segmentation) -> None:
        """Write every annotation of ``sentence``, which becomes the current sentence, at its ``segmentation``."""
        unit_counts = (1 + (character > "\uffff") for character in segmentation.text)
        self.utf16_offsets = list(accumulate(unit_counts, initial=self.document_length))
        self.write_annotation("seg:Sentence", Span(0, len(segmentation.text)), id=sentence.id)
        spans = segmentation.spans
        token_ids = [self._write_token(sentence, word_index, segmentation) for word_index in range(len(spans))]
        for word_index, head in enumerate(sentence.heads):
            self.write_annotation(
                "dep:ROOT" if head == ROOT else "dep:Dependency",
                spans[word_index],
                Governor=token_ids[word_index if head == ROOT else head],
                Dependent=token_ids[word_index],
                DependencyType=sentence.relations[word_index] if sentence.relations else "_",
                flavor="basic",
            )
        for proposition in sentence.propositions:
            self._write_proposition(proposition, segmentation)

    def _write_token(self, sentence: Sentence, word_index: int, segmentation: Segmentation) -> str:
        span, references = segmentation.spans[word_index], {}
        if sentence.words and sentence.words[word_index] != segmentation.text[span.start : span.end]:
            references["form"] = self.write_annotation("seg:TokenForm", span, value=sentence.words[word_index])
        if sentence.lemmas:
            references["lemma"] = self.write_annotation("seg:Lemma", span, value=sentence.lemmas[word_index])
        if sentence.tags or sentence.fine_tags:
            fine_tag, tag = (column[word_index] if column else None for column in (sentence.fine_tags, sentence.tags))
            references["pos"] = self.write_annotation("pos:POS", span, PosValue=fine_tag, coarseValue=tag)
        if sentence.features and (features := sentence.features[word_index]) != "_":
            references["morph"] = self.write_annotation("morph:MorphologicalFeatures", span, value=features)
        return self.write_annotation("seg:Token", span, order=str(segmentation.orders[word_index]), **references)

    def _write_proposition(self, proposition: Proposition, segmentation: Segmentation) -> None:
        if not proposition.predicate:
            self.sink.losses[NO_PREDICATE_LOSS] += 1
            return
        predicate_span, *continuation_spans = segmentation.get_label_spans(proposition)
        segments: list[tuple[str, Span | None]] = [("C-V", span) for span in continuation_spans]
        for argument in proposition.arguments:
            argument_spans = segmentation.get_label_spans(argument)
            segments += split_into_segments(argument.role, argument_spans) or [(argument.role, None)]
            self.sink.losses[NULL_KIND_LOSS] += argument.null_kind is not None
        distinct_spans = dict.fromkeys(span for _, span in segments if span)
        target_ids = {span: self.write_annotation("sem:SemArg", span) for span in distinct_spans}
        link_ids = [
            self.write_annotation("sem:SemArgLink", None, role=role, target=target_ids[span] if span else None)
            for role, span in segments
        ]
        self.write_annotation("sem:SemPred", predicate_span, category=proposition.sense, arguments=" ".join(link_ids))


def write_sentences(sentences: Iterable[Sentence], sink: Sink) -> None:
    """Write ``sentences`` to ``sink`` as one document, whose text has a line per sentence."""
    sink.stream.write(f'{DECLARATION}<xmi:XMI {_NAMESPACES} xmi:version="2.0">\n <cas:NULL xmi:id="0"/>\n')
    writer, escaped_lines, byte_count = _AnnotationWriter(sink), [], 0
    for sentence in sentences:
        segmentation = segment_sentence(sentence, sink.losses)
        writer.write_sentence(sentence, segmentation)
        escaped_lines.append(escape_text(segmentation.text + "\n", sink.losses))
        byte_count += len(escaped_lines[-1].encode())
        if byte_count > MAX_TEXT_BYTES:
            raise RolecastError(
                f"An XMI file is one document, with at most {MAX_TEXT_BYTES:,} bytes of text. "
                "End the output path with a slash to write a directory with a file per document."
            )
    writer.utf16_offsets = [0, writer.document_length]  # Span(0, 1) now covers the whole document.
    writer.write_annotation("tcas:DocumentAnnotation", Span(0, 1), language=sink.info.language or "x-unspecified")
    sofa_attributes = f'sofaNum="1" sofaID="_InitialView" mimeType="text" sofaString="{"".join(escaped_lines)}"'
    sink.stream.write(f' <cas:Sofa xmi:id="1" {sofa_attributes}/>\n')
    sink.stream.write(f' <cas:View sofa="1" members="{" ".join(writer.member_ids)}"/>\n</xmi:XMI>\n')
