"""The neural labeller, on a tiny encoder with random weights."""

import subprocess
import sys
from itertools import product

import numpy as np
import pytest
from msgspec.structs import replace
from reviewed_runs import DIAGONAL, build_run
from toy import write_lines

import rolecast
from rolecast.errors import InputError, RolecastError
from rolecast.formats import read_corpus, write_corpus
from rolecast.inventory import Inventory, LexicalUnit, Role, Sense
from rolecast.labellers import NeuralSettings, TrainingCorpus, check_neural_settings, load_labeller, train_labeller
from rolecast.labellers.corpus import Example
from rolecast.labellers.lexicon import build_lexicon
from rolecast.labellers.neural.batches import TokenizedExample, build_batch
from rolecast.labellers.neural.heads import NUMPY_BACKEND, WIDTH, TaskHeads, softmax
from rolecast.labellers.neural.initialization import initialize_weights
from rolecast.labellers.neural.inventory_tables import extend_tables
from rolecast.labellers.neural.labeller import MAX_WINDOW_SIZE
from rolecast.labellers.neural.lemmas import fit_lemmatizer
from rolecast.labellers.neural.senses import SenseVocabulary, list_sense_names
from rolecast.labellers.neural.trees import decode_tree
from rolecast.model import ROOT, Argument, CorpusInfo, Coverage, Proposition, Provenance, Sentence, Span

torch = pytest.importorskip("torch", reason="requires the extra `neural`")
transformers = pytest.importorskip("transformers", reason="requires the extra `neural`")

from rolecast.labellers.neural import network, training_loop  # noqa: E402
from rolecast.labellers.neural.losses import compute_binary_loss, compute_cross_entropy  # noqa: E402

NAMES, NOUNS = ("Ana", "Bo", "Cy", "Dee"), ("tea", "jam", "art")


def build_english_sentence(name, noun, has_particle):
    """Return "Ana gave up the tea .", or "Ana liked the tea talk", whose last word is a nominal predicate."""
    if has_particle:
        words, tags = [name, "gave", "up", "the", noun, "."], "PROPN VERB ADP DET NOUN PUNCT"
        arguments = Argument("ARG0", 0, (Span(0, 1),)), Argument("ARG1", 4, (Span(3, 5),))
        propositions, heads = (Proposition((Span(1, 3),), "give_up.01", arguments),), (1, ROOT, 1, 4, 1, 1)
    else:
        words, tags = [name, "liked", "the", noun, "talk"], "PROPN VERB DET NOUN NOUN"
        arguments = Argument("ARG0", 0, (Span(0, 1),)), Argument("ARG1", 4, (Span(2, 5),))
        nominal = Proposition((Span(4, 5),), "talk.01", (Argument("ARG1", 3, (Span(3, 4),)),))
        propositions, heads = (Proposition((Span(1, 2),), "like.01", arguments), nominal), (1, ROOT, 4, 4, 1)
    return Sentence.from_words(
        " ".join(words), words, propositions=propositions, coverage=Coverage.FULL, tags=tuple(tags.split()), heads=heads
    )


ENGLISH = [build_english_sentence(*options) for options in product(NAMES, NOUNS, (True, False))]

INVENTORY = Inventory(
    "propbank",
    None,
    [
        Sense(
            "like.01",
            "enjoy",
            (Role("ARG0", True, "liker", "PAG"), Role("ARG1", True, "thing liked")),
            (LexicalUnit("like", "VERB"), LexicalUnit("liking", "NOUN")),
        ),
        Sense("talk.01", "speak", (Role("ARG2", True, "hearer", "GOL"),), (LexicalUnit("talk", "VERB"),)),
    ],
)


def strip_annotation(sentences):
    return [Sentence.from_words(sentence.id, sentence.words) for sentence in sentences]


def get_labels(sentences):
    return [
        [
            (
                proposition.predicate,
                proposition.sense,
                [(argument.role, argument.spans) for argument in proposition.arguments],
            )
            for proposition in sentence.propositions
        ]
        for sentence in sentences
    ]


def get_senses(sentence):
    return [proposition.sense for proposition in sentence.propositions]


def write_tiny_encoder(directory, sentences, model_type="bert"):
    from tokenizers import Tokenizer, models, processors

    words = sorted({word for sentence in sentences for word in sentence.words} - {"anakula", "anapika"})
    subwords = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", "ana", "##kula", "##pika", *words]
    vocabulary = {subword: subword_id for subword_id, subword in enumerate(subwords)}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer.save(str(directory / "tokenizer.json"))
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2, "max_position_embeddings": 64}
    config = transformers.AutoConfig.for_model(
        model_type, vocab_size=len(subwords), num_hidden_layers=2, pad_token_id=1, **sizes
    )
    encoder = transformers.AutoModel.from_config(config)
    for weight in encoder.parameters():  # As in a trained encoder, no two tensors are equal.
        weight.data += 0.01 * torch.randn_like(weight)
    encoder.save_pretrained(directory)
    return str(directory)


def train_neural_labeller(encoder, *corpora, epochs=50, **settings):
    corpora = [TrainingCorpus(language, sentences) for language, sentences in corpora]
    return train_labeller(corpora, neural=NeuralSettings(encoder, epochs, **settings))


@pytest.fixture(scope="module")
def encoder(tmp_path_factory, swahili):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROLECAST_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield write_tiny_encoder(tmp_path_factory.mktemp("encoder"), (*swahili, *ENGLISH))


@pytest.fixture(scope="module")
def model_path(encoder, tmp_path_factory):
    directory = tmp_path_factory.mktemp("model")
    write_corpus(ENGLISH, directory / "en.jsonl", info=CorpusInfo("en", "propbank"))
    rolecast.train(
        directory / "en.jsonl", lang="en", output=directory / "en", neural=True, encoder=encoder, epochs=50, workers=1
    )
    return directory / "en"


def test_learns_predicates_senses_heads_and_spans_from_tokens(model_path):
    labelled = load_labeller(model_path).label(strip_annotation(ENGLISH))
    assert get_labels(labelled) == get_labels(ENGLISH)
    assert [argument.head for argument in labelled[0].propositions[0].arguments] == [0, 4]
    assert all(
        0.5 < proposition.provenance.confidence <= 1 for sentence in labelled for proposition in sentence.propositions
    )
    assert sorted(path.name for path in model_path.parent.iterdir()) == ["en", "en.jsonl"]


def test_identifies_verbs_without_a_tagger(model_path):
    [labelled] = load_labeller(model_path).label(strip_annotation(ENGLISH[1:2]), predicates="verbs")
    assert get_senses(labelled) == ["like.01"]


def test_given_predicates_and_positions_are_preserved(model_path):
    labeller, gold = load_labeller(model_path), ENGLISH[1].propositions[0]
    [labelled] = labeller.label([replace(ENGLISH[1], propositions=(replace(gold, sense="new.07"),))], "predicates")
    assert get_senses(labelled) == ["new.07"]
    given = replace(gold, sense=None, arguments=(Argument("?", 2), Argument("?", 0))), Proposition((Span(4, 5),))
    [labelled] = labeller.label([replace(ENGLISH[1], propositions=given)], "positions")
    verbal, nominal = labelled.propositions
    assert [(argument.role, argument.head) for argument in verbal.arguments] == [("ARG1", 2), ("ARG0", 0)]
    assert (verbal.sense, nominal.sense, nominal.arguments) == ("like.01", "talk.01", ())


def test_results_are_independent_of_batching(model_path):
    labeller = load_labeller(model_path)
    sentences = [Sentence("empty", ""), *strip_annotation(ENGLISH), Sentence.from_line("1", "\u200b")]
    assert labeller.label(sentences) == [labeller.label([sentence])[0] for sentence in sentences]
    assert labeller.label([]) == []


def test_sentence_over_the_maximum_length_is_labelled_completely(model_path):
    words = ENGLISH[0].words * (MAX_WINDOW_SIZE // 5)
    anchor = len(words) - 5
    given = Proposition((Span(anchor, anchor + 1),), arguments=(Argument("?", 0), Argument("?", anchor + 3)))
    labeller, sentence = load_labeller(model_path), Sentence.from_words("long", words, propositions=(given,))
    [with_positions] = labeller.label([sentence], "positions")[0].propositions
    assert [argument.head for argument in with_positions.arguments] == [0, anchor + 3]
    predicted = labeller.label([sentence])[0].propositions
    assert predicted[-1].anchor > len(words) - 64
    assert all(
        abs(argument.head - proposition.anchor) < MAX_WINDOW_SIZE
        for proposition in predicted
        for argument in proposition.arguments
    )


def test_inference_does_not_require_pytorch(model_path, tmp_path):
    write_corpus(strip_annotation(ENGLISH), tmp_path / "in.jsonl")
    code = "import sys; sys.modules['torch'] = sys.modules['transformers'] = None; import rolecast.cli as c; c.main()"
    arguments = "label", tmp_path / "in.jsonl", "--model", model_path, "-o", tmp_path / "out.jsonl"
    subprocess.run([sys.executable, "-c", code, *arguments], check=True)
    assert get_labels(read_corpus(tmp_path / "out.jsonl")) == get_labels(ENGLISH)


def test_learns_headless_frame_spans_with_xlm_roberta_in_float32(encoder, swahili, tmp_path, monkeypatch):
    monkeypatch.setattr(network, "_has_fast_bfloat16", lambda device: False)
    labeller = train_neural_labeller(write_tiny_encoder(tmp_path, swahili, "xlm-roberta"), ("sw", swahili))
    labelled = labeller.label(strip_annotation(swahili))
    assert get_labels(labelled) == get_labels(swahili)
    assert labelled[0].propositions[0].attributes == swahili[0].propositions[0].attributes


def test_start_from_preserves_the_base_labels(model_path):
    proposition = Proposition((Span(1, 2),), "eat.01", (Argument("A2", 0), Argument("ARGM-ADV", 2)))
    sentence = Sentence.from_words("1", ["Ana", "anakula", "wali"], propositions=(proposition,), coverage=Coverage.FULL)
    labeller = train_neural_labeller(None, ("sw", [sentence]), ("en", ENGLISH), epochs=2, start_from=model_path)
    assert labeller.info.language == "sw"
    assert get_labels(labeller.for_language("en").label(strip_annotation(ENGLISH))) == get_labels(ENGLISH)


def test_start_from_keeps_the_base_senses_and_takes_the_corpus_notation(model_path, tmp_path):
    proposition = Proposition((Span(1, 2),), "like.01", (Argument("A0", 0), Argument("A1", 2)))
    sentence = Sentence.from_words("1", ["Ana", "anakula", "wali"], propositions=(proposition,), coverage=Coverage.FULL)
    write_corpus([sentence], tmp_path / "sw.jsonl")
    labeller = rolecast.train(
        tmp_path / "sw.jsonl", lang="sw", output=tmp_path / "sw", start_from=model_path, epochs=2, workers=1
    )
    [labelled] = labeller.for_language("en").label(strip_annotation(ENGLISH[:1]))
    assert get_labels([labelled]) == [[((Span(1, 3),), "give_up.01", [("A0", (Span(0, 1),)), ("A1", (Span(3, 5),))])]]


def test_predicts_a_tree_and_tags(model_path):
    [parsed] = load_labeller(model_path).predict_syntax(strip_annotation(ENGLISH[:1]))
    assert (parsed.heads, parsed.tags) == (ENGLISH[0].heads, ENGLISH[0].tags)


def test_decoded_tree_has_one_root_and_no_cycle():
    probabilities = np.array([[0.6, 0.2, 0.1, 0.1], [0.1, 0, 0.9, 0], [0.3, 0.7, 0, 0], [0.1, 0, 0.4, 0.5]])
    assert decode_tree(probabilities) == (ROOT, 2, 0, 2)


def test_label_takes_a_language_and_a_minimum_confidence(model_path, tmp_path):
    text = write_lines(tmp_path / "in.txt", [sentence.text for sentence in ENGLISH])
    options = {"model": model_path, "lang": "eo", "tokenized": True, "skip_language_check": True}
    result = rolecast.label(text, output=tmp_path / "all.jsonl", **options)
    corpus = read_corpus(tmp_path / "all.jsonl")
    confidences = sorted(item.provenance.confidence for sentence in corpus for item in sentence.propositions)
    assert (corpus.info.language, result.predicates) == ("eo", 36)
    filtered = rolecast.label(text, output=tmp_path / "some.jsonl", min_confidence=confidences[18], **options)
    assert filtered.predicates == sum(confidence >= confidences[18] for confidence in confidences) < 36


def test_cuda_is_rejected_where_there_is_no_gpu(model_path, monkeypatch):
    monkeypatch.setattr("rolecast.utils.devices._has_usable_gpu", lambda: False)
    with pytest.raises(RolecastError, match="no CUDA GPU"):
        rolecast.label_text("Ana liked the tea talk", model_path, device="cuda")


def test_transfer_accepts_a_neural_source_model_and_start_from(model_path, tmp_path, monkeypatch):
    monkeypatch.setattr("rolecast.pipeline.labeller_training.MIN_TRAINING_PREDICATES", 10)
    lines_by_name = {
        "en": [sentence.text for sentence in ENGLISH[1::2]],
        "sw": [f"{sentence.words[0]} anakula {sentence.words[3]} huu" for sentence in ENGLISH[1::2]],
        "links": ["0-0 1-1 3-2 4-3"] * 12,
    }
    source, target, links = (write_lines(tmp_path / f"{name}.txt", lines) for name, lines in lines_by_name.items())
    options = {"source_lang": "en", "target_lang": "sw", "source_pipeline": "none", "tokenized": True, "workers": 1}
    neural_options = {"source_model": model_path, "neural": True, "start_from": model_path, "epochs": 30}
    rolecast.transfer(source, target, links=links, output=tmp_path / "run", **options, **neural_options)
    labeller = load_labeller(tmp_path / "run")
    [labelled] = labeller.label([Sentence.from_line("1", "Bo anakula jam huu")])
    assert labeller.info.encoder == load_labeller(model_path).info.encoder
    [proposition] = labelled.propositions
    assert (proposition.anchor, proposition.sense, proposition.arguments[0].role) == (1, "like.01", "ARG0")


def test_interrupted_training_resumes_to_identical_weights(encoder, tmp_path, monkeypatch):
    uninterrupted = train_neural_labeller(encoder, ("en", ENGLISH), epochs=4)
    run_step, steps, checkpoint = training_loop.Trainer._run_step, [], tmp_path / "checkpoint"

    def interrupt_third_step(self, *arguments):
        steps.append(self._state.step)
        if len(steps) == 3:
            raise KeyboardInterrupt
        run_step(self, *arguments)

    monkeypatch.setattr(training_loop, "_CHECKPOINT_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(training_loop.Trainer, "_run_step", interrupt_third_step)
    with pytest.raises(KeyboardInterrupt):
        train_neural_labeller(encoder, ("en", ENGLISH), epochs=4, checkpoint=checkpoint)
    with pytest.raises(InputError, match="different corpora or options"):
        train_neural_labeller(encoder, ("en", ENGLISH[1:]), epochs=4, checkpoint=checkpoint)
    resumed = train_neural_labeller(encoder, ("en", ENGLISH), epochs=4, checkpoint=checkpoint)
    assert steps == [0, 1, 2, 2, 3]
    assert all(np.array_equal(values, resumed.arrays[name]) for name, values in uninterrupted.arrays.items())
    checkpoint.write_bytes(checkpoint.read_bytes()[:99])
    with pytest.raises(InputError, match="malformed"):
        train_neural_labeller(encoder, ("en", ENGLISH), epochs=4, checkpoint=checkpoint)


def test_early_stopping_restores_the_best_weights(encoder, monkeypatch):
    scores, biases = iter([10, 30, 20, 29, 20, 99]), []

    def compute_fake_f1(self, held_out):
        assert len(held_out) == 20
        biases.append(self._network.heads["head_bias"].item())
        return next(scores)

    monkeypatch.setattr(training_loop.Trainer, "_compute_f1", compute_fake_f1)
    labeller = train_neural_labeller(encoder, ("en", ENGLISH * 21), epochs=6)
    assert len(set(biases)) == 5
    assert labeller.arrays["heads.head_bias"] == np.float16(biases[1])


def test_missing_annotation_has_zero_weight():
    projected = replace(ENGLISH[0].propositions[0], arguments_annotated=False, provenance=Provenance("direct", 0.25))
    partial = replace(ENGLISH[0], coverage=Coverage.PARTIAL, propositions=(projected,))
    examples = [Example("en", ENGLISH[0], 1.0), Example("en", partial, 2.0)]
    lexicon = build_lexicon(examples, None)
    vocabulary = SenseVocabulary(list_sense_names(lexicon), lexicon, {"en": fit_lemmatizer([])})
    tokenized = [TokenizedExample(example, [[5]] * 6, 6) for example in examples]
    noisy_batch = build_batch([tokenized[1]._replace(is_noisy=True)], vocabulary, np.random.default_rng(0))
    assert noisy_batch.negative_weights.sum() == 6
    batch = build_batch(tokenized, vocabulary, np.random.default_rng(0))
    assert batch.negative_weights.sum(1).tolist() == [6, 0]
    assert batch.predicates["is_complete"].tolist() == [True, False]
    assert batch.predicates["weight"].tolist() == [1, 0.5]


def test_noisy_negative_is_downweighted_by_a_confident_prediction():
    scores, empty = torch.tensor([[[4.0], [-1.0]]] * 2, requires_grad=True), np.zeros(0, np.int64)
    compute_binary_loss(scores, np.ones((2, 2)), (empty, empty), empty, np.array([False, True]), np.zeros(2)).backward()
    np.testing.assert_allclose(scores.grad[..., 0], [[0.982, 0.269], [0.018, 0.197]], atol=1e-3)


def test_implausible_projected_label_is_discounted():
    scores = torch.tensor([[0.0, -6.0]] * 2, requires_grad=True)
    compute_cross_entropy(scores, np.array([1, 1]), 1.0, np.array([0, 0.1])).backward()
    np.testing.assert_allclose(scores.grad[:, 1], [-0.9975, -0.0241], atol=1e-3)


def test_numpy_on_one_sentence_matches_pytorch_on_a_padded_batch(encoder, monkeypatch):
    monkeypatch.setattr(network, "_has_fast_bfloat16", lambda device: False)
    rng, senses = np.random.default_rng(0), ["", *INVENTORY.senses]
    weights, vectors = initialize_weights(32, 4, 3), rng.normal(size=(2, 9, 32)).astype(np.float32)
    weights = {name: array + rng.normal(0, 0.01, array.shape).astype(np.float32) for name, array in weights.items()}
    weights["sense_priors"] = np.arange(3, dtype=np.float32)
    extend_tables(
        weights,
        senses,
        ["", "ARG0", "ARG1", "ARG2"],
        INVENTORY,
        lambda phrases: rng.normal(size=(len(phrases), 32)).astype(np.float32),
    )
    torch_backend = network.Network(encoder, 1, weights, (2, 3), "cpu", {}).eval()._backend

    def compute_scores(task_heads, vectors, lengths, senses):
        parse, zero = task_heads.parse_sentences(vectors, np.array(lengths)), np.array([0])
        states = task_heads.compute_argument_states(parse, zero, zero + 1, senses)
        sense_scores = task_heads.score_senses(vectors[0, :2], np.array([1, 0], np.float32))
        role_scores = task_heads.score_roles(states[0, :3], np.array([2, 0, 1]))
        return *task_heads.score_boundaries(parse, states, zero, zero, zero + 3), sense_scores, role_scores

    numpy_heads = TaskHeads(weights, NUMPY_BACKEND)
    torch_heads = TaskHeads(
        {name: array if array.dtype.kind == "i" else torch.tensor(array) for name, array in weights.items()},
        torch_backend,
    )
    unpadded = compute_scores(numpy_heads, vectors[:1, :6], [6], np.ones((1, WIDTH), np.float32))
    padded = compute_scores(torch_heads, torch.tensor(vectors), [6, 9], torch.ones(1, WIDTH))
    for numpy_scores, torch_scores in zip(unpadded, padded, strict=True):
        np.testing.assert_allclose(softmax(numpy_scores), torch_scores.softmax(-1)[:, :6], atol=1e-4)


@pytest.mark.parametrize(
    ("word", "expected"), [("went", "go"), ("baking", "bake"), ("talking", "talk"), ("zorbing", "zorb")]
)
def test_lemmas_are_predicted_from_suffixes(word, expected):
    lemmas_by_form = {"went": "go", "making": "make", "walking": "walk", "asking": "ask"}
    propositions = (Proposition((Span(0, 1),)),)
    lemmatizer = fit_lemmatizer(
        Sentence.from_words("1", [form], lemmas=(lemma,), propositions=propositions)
        for form, lemma in lemmas_by_form.items()
    )
    assert lemmatizer.predict_lemma(word, {"bake", "talk"}) == expected


def test_invalid_options_are_rejected_before_training(model_path, tmp_path, monkeypatch):
    corpus, output = model_path.with_suffix(".jsonl"), tmp_path / "out"
    for options, message in [
        ({"epochs": 3}, "Add --neural"),
        ({"neural": True, "epochs": 0}, "at least 1"),
        ({"neural": True, "start_from": "en"}, "not neural"),
        ({"neural": True, "start_from": model_path, "encoder": "other"}, "Omit the encoder"),
        ({"neural": True, "start_from": model_path, "output": model_path}, "overwrite its own input"),
        ({"neural": True, "encoder": tmp_path}, "has no config.json"),
    ]:
        with pytest.raises(RolecastError, match=message):
            rolecast.train(corpus, lang="en", **{"output": output, "workers": 1, **options})
    assert not list(tmp_path.iterdir())
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(RolecastError, match="extra `neural`"):
        check_neural_settings(NeuralSettings())


def test_transfer_trains_a_neural_labeller(encoder, tmp_path, monkeypatch):
    monkeypatch.setattr("rolecast.pipeline.labeller_training.MIN_TRAINING_PREDICATES", 1)
    write_corpus(ENGLISH, tmp_path / "en.jsonl", info=CorpusInfo("en", "propbank"))
    identity_links = [" ".join(f"{index}-{index}" for index in range(len(sentence.words))) for sentence in ENGLISH]
    links = write_lines(tmp_path / "links", identity_links)
    run = rolecast.transfer(
        *[tmp_path / "en.jsonl"] * 2,
        **{"source_lang": "en", "target_lang": "eo", "source_pipeline": "none", "links": links},
        **{"neural": True, "neural_encoder": encoder, "epochs": 50, "workers": 1, "output": tmp_path / "run"},
        skip_language_check=True,
    )
    assert type(load_labeller(run.path)).__name__ == "NeuralLabeller"
    [labelled] = load_labeller(run.path).label(strip_annotation(ENGLISH[:1]))
    assert get_senses(labelled) == get_senses(ENGLISH[0])


def test_retraining_a_run_continues_from_its_neural_labeller(tmp_path, monkeypatch):
    monkeypatch.setenv("ROLECAST_CACHE", str(tmp_path / "cache"))
    names = [first + second for first in "BCDFGH" for second in "aeiou"]
    run = build_run(
        tmp_path, [("A flies b c", f"{name} vole riz hier", DIAGONAL, "fly.01", {"ARG0": 0}) for name in names]
    )
    (tmp_path / "encoder").mkdir()
    encoder = write_tiny_encoder(tmp_path / "encoder", list(rolecast.read(run)))
    labeller = rolecast.train(
        run, lang="fr", output=tmp_path / "base", neural=True, encoder=encoder, epochs=10, workers=1
    )
    labeller.save(run.models_path / "labeller")
    path = tmp_path / "corrected.conll09"
    rolecast.write(list(rolecast.read(run))[:20], path)
    path.write_text(path.read_text().replace("fly.01", "steal.01"))
    rolecast.review(run, import_=path, accept=True)

    assert rolecast.retrain(run, epochs=10, workers=1).is_relabelled
    assert {sentence.propositions[0].sense for sentence in rolecast.read(run)} == {"steal.01"}
    retrained = load_labeller(run)
    assert retrained.info.encoder == labeller.info.encoder
    assert retrained.label([Sentence.from_line("new", "Hu vole riz hier")])[0].propositions[0].sense == "steal.01"
