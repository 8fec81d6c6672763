import pytest

from rolecast.errors import InputError
from rolecast.labellers import find_labeller, load_labeller
from rolecast.labellers.card import TrainingData
from rolecast.labellers.loading import is_hub_id, read_model_card


def test_training_stores_a_card_that_a_card_file_overrides(swahili_labeller, tmp_path):
    swahili_labeller.save(path := tmp_path / "sw.labeller")
    (tmp_path / "sw.card.json").write_text('\ufeff{"licence": "CC0 1.0"}', encoding="utf-8")
    card = read_model_card(path)
    assert (card.licence, card.training_data) == ("CC0 1.0", (TrainingData("corpus", "sw", 40),))
    (tmp_path / "sw.card.json").write_text('{"licence": 1}')
    with pytest.raises(InputError, match=r"sw\.card\.json: this is not a model card"):
        read_model_card(path)


def test_the_bundled_labeller_credits_its_data():
    card = read_model_card(find_labeller("en"))
    assert {data.licence for data in card.training_data} == {"CC BY-SA 4.0"}


def test_a_hub_labeller_loads_by_name_with_its_card(swahili_labeller, tmp_path, monkeypatch):
    snapshot = tmp_path / "snapshot"
    snapshot.mkdir()
    swahili_labeller.save(tmp_path / "blob")
    (snapshot / "sw.labeller").symlink_to(tmp_path / "blob")
    (snapshot / "sw.card.json").write_text('{"description": "Swahili"}')
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda name, **_: {"ana/srl-sw": snapshot}[name])
    assert load_labeller("ana/srl-sw").info.language == "sw"
    assert read_model_card(find_labeller("ana/srl-sw")).description == "Swahili"


@pytest.mark.parametrize("model", ["runs/mistyped", "./ana/srl", "ana/sw.labeller", "a/b/c", "/ana/srl", "../srl"])
def test_a_mistyped_path_is_not_a_hub_id(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs").mkdir()
    assert not is_hub_id(model)
