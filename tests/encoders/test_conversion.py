"""Conversion of tiny RoBERTa checkpoints, compared with transformers' own output."""

import shutil

import numpy as np
import pytest
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from rolecast.encoders.conversion import convert_encoder
from rolecast.encoders.encoder import Encoder
from rolecast.labellers.neural.encoding import load_tuned_encoder

torch = pytest.importorskip("torch", reason="requires the extra `neural`")
transformers = pytest.importorskip("transformers", reason="requires the extra `neural`")

SUBWORDS = ["<s>", "<pad>", "</s>", "_", "Ġ", "a", "b", "Ġa", "Ġb"]


def convert_checkpoint(directory, dtype):
    """Write an untrained model, whose biases and layer norms are identical tensors. Return it with its conversion."""
    vocabulary = {subword: subword_id for subword_id, subword in enumerate(SUBWORDS)}
    tokenizer = Tokenizer(models.BPE(vocabulary, [("Ġ", "a"), ("Ġ", "b")]))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    tokenizer.save(str(directory / "tokenizer.json"))
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2, "num_hidden_layers": 2}
    model = transformers.RobertaModel(transformers.RobertaConfig(vocab_size=len(SUBWORDS), **sizes))
    model.encoder.layer[1].load_state_dict(model.encoder.layer[0].state_dict())
    model.to(dtype).save_pretrained(directory)
    (directory / "converted").mkdir()
    convert_encoder(str(directory), 1.0, directory / "converted")
    return model.float().eval(), directory / "converted"


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_vectors_match_transformers_and_words_have_start_marks(tmp_path, dtype):
    model, converted = convert_checkpoint(tmp_path, getattr(torch, dtype))
    [encoded] = Encoder(converted, 1).encode_sentences([["ab", "b"]])
    input_ids = [SUBWORDS.index(subword) for subword in ("<s>", "Ġa", "b", "Ġb", "</s>")]
    expected = model(torch.tensor([input_ids])).last_hidden_state[0, 1:-1].detach().numpy()
    assert np.allclose(encoded.vectors, expected, atol=0.05)


def test_labeller_that_stores_its_encoder_keeps_its_tokenization(tmp_path):
    _, converted = convert_checkpoint(tmp_path, torch.float32)
    shutil.copy(tmp_path / "tokenizer.json", converted)  # Version 0.1.0 stored the checkpoint's own file.
    arrays = {f"files.{path.name}": np.fromfile(path, np.uint8) for path in converted.iterdir()}
    encoder = load_tuned_encoder("roberta", None, arrays, 1, "cpu")
    assert [SUBWORDS[subword_id] for subword_id in encoder.tokenize_word("ab")] == ["a", "b"]
