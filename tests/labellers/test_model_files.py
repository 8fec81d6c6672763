import gzip
import os
import zipfile

import msgspec
import numpy as np
import pytest
import safetensors.numpy

from rolecast.errors import InputError
from rolecast.utils.model_files import ModelFormat, load_cached, read_header, read_model, write_model
from rolecast.utils.model_hub import evict_converted_models

FORMAT = ModelFormat("tagger", 2, "Train it again.")
WEIGHTS = np.arange(6, dtype=np.float32).reshape(2, 3)


class Header(msgspec.Struct):
    language: str


def assert_model_contents(path):
    header, arrays = read_model(path, Header, FORMAT, ["weights"])
    assert header == read_header(path, Header, FORMAT) == Header("sw")
    assert list(arrays) == ["weights"]
    np.testing.assert_array_equal(arrays["weights"], WEIGHTS, strict=True)


@pytest.mark.parametrize("name", ["model", "model.gz"])
@pytest.mark.parametrize("compressed", [False, True])
def test_model_round_trips(tmp_path, name, compressed):
    write_model(tmp_path / name, Header("sw"), FORMAT._replace(compressed=compressed), weights=WEIGHTS)
    assert_model_contents(tmp_path / name)


@pytest.mark.parametrize("version_arrays", [{}, {"format_version": np.array([1])}])
@pytest.mark.parametrize(("name", "encode"), [("model", bytes), ("model.gz", gzip.compress)])
def test_released_safetensors_files_are_read(tmp_path, version_arrays, name, encode):
    arrays = {"header": np.frombuffer(b'{"language":"sw"}', np.uint8), "weights": WEIGHTS, **version_arrays}
    (tmp_path / name).write_bytes(encode(safetensors.numpy.save(arrays)))
    assert_model_contents(tmp_path / name)


def test_only_later_versions_are_rejected(tmp_path):
    path = tmp_path / "model"
    write_model(path, Header("sw"), FORMAT._replace(version=1), weights=WEIGHTS)
    assert_model_contents(path)
    write_model(path, ["a different header type"], FORMAT._replace(version=3))
    with pytest.raises(InputError, match=r"format 3.*up to 2\. Upgrade Rolecast"):
        read_model(path, Header, FORMAT)


def test_header_is_read_without_loading_arrays(tmp_path):
    path = tmp_path / "model"
    write_model(path, Header("sw"), FORMAT)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("weights.npy", b"\x93NUMPY truncated")
    assert read_header(path, Header, FORMAT) == Header("sw")
    with pytest.raises(InputError, match="malformed"):
        read_model(path, Header, FORMAT)


@pytest.mark.parametrize("length", [0, 3, 100, -9])
def test_truncated_file_is_rejected(tmp_path, length):
    path = tmp_path / "model"
    write_model(path, Header("sw"), FORMAT, weights=WEIGHTS)
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(InputError, match=r"not a tagger, or it is malformed\. Train it again"):
        read_model(path, Header, FORMAT)


@pytest.mark.parametrize(("header", "arrays"), [({"size": 1}, {"weights": WEIGHTS}), (Header("sw"), {})])
def test_different_kind_of_model_is_rejected(tmp_path, header, arrays):
    write_model(tmp_path / "model", header, FORMAT, **arrays)
    with pytest.raises(InputError, match="not a tagger"):
        read_model(tmp_path / "model", Header, FORMAT, ["weights"])


def test_model_is_cached_until_its_file_is_replaced(tmp_path):
    def load_header(path):
        return read_header(path, Header)

    path = tmp_path / "model"
    write_model(path, Header("sw"))
    assert load_cached(load_header, path) is load_cached(load_header, path)
    write_model(path, Header("zu"))
    assert load_cached(load_header, path) == Header("zu")


def test_only_the_most_recently_used_tuned_encoders_stay_cached(tmp_path):
    for age, name in enumerate(["new-tuned", "old-tuned", "reused-tuned", "base"]):
        (tmp_path / name).mkdir()
        (tmp_path / name / "model.bin").touch()
        os.utime(tmp_path / name, (0, 100 - age))
    evict_converted_models(tmp_path / "reused-tuned", "*-tuned", 2)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["base", "new-tuned", "reused-tuned"]
