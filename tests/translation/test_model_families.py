"""Tiny models of each family are overfitted on three sentences with transformers. Rolecast must reproduce them."""

import io
import json
import subprocess
import sys
from functools import partial

import ctranslate2
import pytest
from toy import write_lines

from rolecast import translate
from rolecast.errors import RolecastError

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
sentencepiece = pytest.importorskip("sentencepiece")

TEXTS = {
    "en": ["the cat sleeps", "a dog eats bread", "we sing"],
    "ro": ["pisica doarme", "un câine mănâncă pâine", "noi cântăm"],
    "fr": ["le chat dort", "un chien mange du pain", "nous chantons"],
}
MODEL_CONFIG = {"d_model": 32, "max_position_embeddings": 64, "dropout": 0.0, "scale_embedding": True} | {
    f"{side}_{name}": value
    for side in ("encoder", "decoder")
    for name, value in {"layers": 1, "attention_heads": 2, "ffn_dim": 64, "layerdrop": 0.0}.items()
}


def train_sentencepiece(path, *languages):
    model = io.BytesIO()
    lines = iter([line for language in languages for line in TEXTS[language]])
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=lines, model_writer=model, model_type="bpe", vocab_size=45, minloglevel=2
    )
    path.write_bytes(model.getvalue())
    return sentencepiece.SentencePieceProcessor(str(path)).id_to_piece(list(range(3, 45)))


def write_vocabulary(directory, tokens):
    (directory / "vocab.json").write_text(
        json.dumps({token: token_id for token_id, token in enumerate(dict.fromkeys(tokens))})
    )
    return str(directory / "vocab.json")


def build_marian(directory, tags=(">>ron<<", ">>fra<<"), target_lang="roa"):
    subwords = train_sentencepiece(directory / "source.spm", "en") + train_sentencepiece(
        directory / "target.spm", "ro", "fr"
    )
    vocabulary_path = write_vocabulary(directory, ["</s>", "<unk>", *tags, *subwords, "<pad>"])
    tokenizer = transformers.MarianTokenizer(
        str(directory / "source.spm"),
        str(directory / "target.spm"),
        vocabulary_path,
        source_lang="en",
        target_lang=target_lang,
    )
    pad_id = len(tokenizer) - 1
    special_token_ids = {
        "pad_token_id": pad_id,
        "decoder_start_token_id": pad_id,
        "eos_token_id": 0,
        "forced_eos_token_id": 0,
    }
    model = transformers.MarianMTModel(
        transformers.MarianConfig(vocab_size=pad_id + 1, **special_token_ids, **MODEL_CONFIG)
    )
    # OPUS-MT's decoders start from a zero vector.
    model.model.shared.weight.register_hook(lambda gradient: gradient.index_fill(0, torch.tensor(pad_id), 0))
    prefixes = dict(zip(("ro", "fr"), tags or [""], strict=False))
    examples = [
        tokenizer(prefix + source, text_target=target)
        for language, prefix in prefixes.items()
        for source, target in zip(TEXTS["en"], TEXTS[language], strict=True)
    ]
    return model, tokenizer, examples


def build_tagged_model(tokenizer, vocabulary_size, codes):
    examples = []
    for language in ("ro", "fr"):
        tokenizer.src_lang, tokenizer.tgt_lang = codes["en"], codes[language]
        examples += [
            tokenizer(source, text_target=target) for source, target in zip(TEXTS["en"], TEXTS[language], strict=True)
        ]
    tokenizer.src_lang = codes["fr"]  # The saved source language must be ignored.
    config = transformers.M2M100Config(vocab_size=vocabulary_size, **MODEL_CONFIG)
    return transformers.M2M100ForConditionalGeneration(config), tokenizer, examples


def build_nllb(directory):
    letters = sorted(set("".join(line for lines in TEXTS.values() for line in lines).replace(" ", "▁")))
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *letters]
    tokenizer = transformers.NllbTokenizer({token: token_id for token_id, token in enumerate(tokens)})
    return build_tagged_model(tokenizer, len(tokenizer) + 2, {"en": "eng_Latn", "ro": "ron_Latn", "fr": "fra_Latn"})


def build_m2m(directory):
    vocabulary_path = write_vocabulary(
        directory, ["<s>", "<pad>", "</s>", "<unk>", *train_sentencepiece(directory / "source.spm", *TEXTS)]
    )
    tokenizer = transformers.M2M100Tokenizer(vocabulary_path, str(directory / "source.spm"))
    vocabulary_size = len(tokenizer.encoder) + len(tokenizer.lang_code_to_id) + tokenizer.num_madeup_words
    return build_tagged_model(tokenizer, vocabulary_size, {code: code for code in TEXTS})


def train_model(directory, build_model, **options):
    torch.manual_seed(0)
    torch.set_num_threads(1)
    model, tokenizer, examples = build_model(directory, **options)

    def pad_column(name, value):
        rows = [torch.tensor(example[name]) for example in examples]
        return torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=value)

    batch = {"input_ids": pad_column("input_ids", tokenizer.pad_token_id), "labels": pad_column("labels", -100)}
    optimizer = torch.optim.Adam(model.eval().parameters(), 0.01)
    for _ in range(400):
        loss = model(**batch, attention_mask=pad_column("attention_mask", 0)).loss
        if loss < 0.015:
            break
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    model.save_pretrained(directory / "model")
    tokenizer.save_pretrained(directory / "model")
    return directory / "model"


@pytest.fixture(autouse=True)
def source_path(tmp_path, monkeypatch):
    monkeypatch.setenv("ROLECAST_CACHE", str(tmp_path / "cache"))
    return write_lines(tmp_path / "en.txt", TEXTS["en"])


@pytest.mark.filterwarnings("ignore:Recommended")
@pytest.mark.parametrize("build_model", [build_marian, build_nllb, build_m2m])
def test_multilingual_model_receives_language_tags(tmp_path, source_path, build_model, monkeypatch):
    # CTranslate2's int8 matrix products differ between backends and processors, by enough to change the output of a
    # model this small on AVX2. The stored int8 weights give the exact translations in float32 arithmetic.
    # The bilingual test covers int8 arithmetic.
    monkeypatch.setattr(ctranslate2, "Translator", partial(ctranslate2.Translator, compute_type="float32"))
    model = train_model(tmp_path, build_model)
    for language in ("ro", "fr"):
        translate(source_path, source_lang="en", target_lang=language, model=model, output=tmp_path / language)
        assert (tmp_path / language).read_text(encoding="utf-8").splitlines() == TEXTS[language]
    with pytest.raises(RolecastError, match="no code for the language 'qaa'"):
        translate(source_path, source_lang="en", target_lang="qaa", model=model, output=tmp_path / "qaa")


@pytest.mark.filterwarnings("ignore:Recommended")
def test_bilingual_model_rejects_other_pairs_and_runs_without_pytorch(tmp_path, source_path):
    model = train_model(tmp_path, build_marian, tags=(), target_lang="ro")
    with pytest.raises(RolecastError, match="translates en into ro, not en into fr"):
        translate(source_path, source_lang="en", target_lang="fr", model=model, output=tmp_path / "fr")
    program = "import sys; sys.modules.update(torch=None, transformers=None); from rolecast.cli import main; main()"
    options = ["--source-lang", "en", "--target-lang", "ro", "--model", model, "-o", "-"]
    stdout = subprocess.check_output(
        [sys.executable, "-c", program, "translate", source_path, *options], encoding="utf-8"
    )
    assert stdout.splitlines() == TEXTS["ro"]


def test_encoder_only_model_is_rejected(tmp_path, source_path):
    transformers.BertConfig().save_pretrained(tmp_path / "bert")
    with pytest.raises(RolecastError, match="bert is not a sequence-to-sequence"):
        translate(source_path, source_lang="en", target_lang="ro", model=tmp_path / "bert", output=tmp_path / "ro")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bert", "cache", "en.txt"]
