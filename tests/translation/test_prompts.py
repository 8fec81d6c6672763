"""Language selection for each model family, and the stored metadata that it depends on."""

import json

import pytest

from rolecast.errors import RolecastError
from rolecast.translation.metadata import ModelMetadata, read_metadata
from rolecast.translation.prompts import build_prompt
from rolecast.translation.settings import TranslationSettings, get_default_model


def build_test_prompt(
    target_lang, model_type, tags, prefix=(), suffix=("</s>",), user_prompt=None, languages=(None, None)
):
    metadata = ModelMetadata(
        model_type=model_type,
        max_length=512,
        prefix_tokens=prefix,
        suffix_tokens=suffix,
        unknown_token="<unk>",
        special_tokens=frozenset(),
        language_tags=tags,
        prompts={},
        languages=languages,
    )
    return build_prompt(metadata, TranslationSettings("model", "en", target_lang, user_prompt), str.split)


def test_language_codes_resolve_to_model_tags():
    tags = ("eng_Latn", "pes_Arab", "por_Latn", "zho_Hans", "zho_Hant", "yue_Hant")
    for requested_code, tag in {
        "fa": "pes_Arab",
        "pt-BR": "por_Latn",
        "zh-Hant": "zho_Hant",
        "yue_Hant": "yue_Hant",
    }.items():
        assert build_test_prompt(requested_code, "m2m_100", tags, ("pes_Arab",)) == (["eng_Latn"], ["</s>"], [tag])
    with pytest.raises(RolecastError, match=r"several codes for 'ks'.*kas_Arab, kas_Deva\."):
        build_test_prompt("ks", "m2m_100", (*tags, "kas_Arab", "kas_Deva"), ("eng_Latn",))
    assert build_test_prompt("ro", "mbart", ("en_XX", "ro_RO"), (), ("</s>", "ro_RO")) == (
        [],
        ["</s>", "en_XX"],
        ["ro_RO"],
    )


def test_unsupported_script_raises_or_warns(caplog):
    tags = ("eng_Latn", "srp_Cyrl", "zho_Hans", "zho_Hant")
    assert build_test_prompt("zh-Hant-TW", "m2m_100", tags, ("eng_Latn",)).target_prefix == ["zho_Hant"]
    with pytest.raises(RolecastError, match="no code for the language 'sr-Latn'"):
        build_test_prompt("sr-Latn", "m2m_100", tags, ("eng_Latn",))
    assert build_test_prompt("sr-Latn", "m2m_100", ("__en__", "__sr__"), ("__en__",)).target_prefix == ["__sr__"]
    assert "has no tag for the script of 'sr-Latn'" in caplog.text


NLLB_TAGS = (
    "acm_Arab arb_Arab arb_Latn arz_Arab ind_Latn ltg_Latn lvs_Latn min_Latn nno_Latn nob_Latn pes_Arab prs_Arab "
    "quy_Latn tgl_Latn yue_Hant zho_Hans zho_Hant zsm_Latn"
)
MBART_TAGS = "ar_AR hr_HR id_ID pt_XX zh_CN"
MARIAN_TAGS = ">>cmn<< >>cmn_Hans<< >>cmn_Hant<< >>yue<< >>por<< >>pob<< >>ara<< >>ara_Latn<< >>arz<<"


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        (NLLB_TAGS, "ar=arb_Arab arz=arz_Arab fa=pes_Arab lv=lvs_Latn zh=zho_Hans zh-TW=zho_Hant cmn=zho_Hans"),
        (NLLB_TAGS, "ms=zsm_Latn id=ind_Latn no=nob_Latn nn=nno_Latn qu=quy_Latn fil=tgl_Latn ar-Latn=arb_Latn"),
        (MBART_TAGS, "ar=ar_AR arb=ar_AR ar-EG=ar_AR hr=hr_HR pt-BR=pt_XX zh=zh_CN zh-Hans=zh_CN"),
        (MARIAN_TAGS, "zh=>>cmn_Hans<< zh-HK=>>cmn_Hant<< yue=>>yue<< pt=>>por<< pt-BR=>>pob<< ar=>>ara<<"),
    ],
)
def test_code_selects_standard_variety(tags, expected):
    for requested_code, tag in (entry.split("=") for entry in expected.split()):
        assert build_test_prompt(requested_code, "marian", tuple(tags.split())).source_prefix == [tag]


@pytest.mark.parametrize(
    ("tags", "codes"),
    [
        (MBART_TAGS, "sr bs sh cnr ms zh-TW zh-Hant yue arz"),
        ("__no__ __zh__ __id__", "nn zh-Hant ms"),
        ("arz_Arab min_Latn yue_Hant prs_Arab quy_Latn", "ar ms zh fa quz"),
    ],
)
def test_sibling_language_is_never_substituted(tags, codes):
    for requested_code in codes.split():
        with pytest.raises(RolecastError, match=f"no code for the language '{requested_code}'"):
            build_test_prompt(requested_code, "marian", tuple(tags.split()))


def test_single_target_model_rejects_sibling_language():
    assert build_test_prompt("ar", "marian", (), languages=("eng", "ara")).source_prefix == []
    for declared, requested_code in (("id", "ms"), ("hr", "sr"), ("ar", "arz")):
        with pytest.raises(RolecastError, match=f"not en into {requested_code}"):
            build_test_prompt(requested_code, "marian", (), languages=("en", declared))


def test_default_model_covers_pairs_that_opus_mt_lacks():
    assert [get_default_model("en", target) for target in ("fr", "pt", "th")] == [
        "Helsinki-NLP/opus-mt-en-fr",
        "Helsinki-NLP/opus-mt-tc-big-en-pt",
        "facebook/m2m100_418M",
    ]


def test_t5_prompt_is_task_prefix_or_language_tag():
    assert build_test_prompt("el", "t5", ()).source_prefix == ["translate", "English", "to", "Modern", "Greek:"]
    assert build_test_prompt("ro", "t5", ("<2fr>", "<2ro>")).source_prefix == ["<2ro>"]
    assert build_test_prompt("ro", "t5", (), user_prompt="en2ro: ").source_prefix == ["en2ro:"]


def test_version_1_metadata_keys_are_read(tmp_path):
    stored = {
        "format_version": 1,
        "model_type": "m2m_100",
        "positions": 64,
        "opening": ["__en__"],
        "closing": ["</s>"],
        "unknown": "<unk>",
        "special": ["<pad>"],
        "tags": ["__en__", "__ro__"],
        "prompts": {"en-ro": "en2ro: "},
        "languages": ["en", None],
    }
    (tmp_path / "rolecast.json").write_text(json.dumps(stored))
    assert read_metadata(tmp_path) == ModelMetadata(
        model_type="m2m_100",
        max_length=64,
        prefix_tokens=("__en__",),
        suffix_tokens=("</s>",),
        unknown_token="<unk>",
        special_tokens=frozenset({"<pad>"}),
        language_tags=("__en__", "__ro__"),
        prompts={"en-ro": "en2ro: "},
        languages=("en", None),
    )
