import pytest

from rolecast.errors import RolecastError
from rolecast.inventory import Role, load_inventory

CURRENT_LAYOUT = """<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE frameset PUBLIC "-//PB//PropBank Frame v3.4 Transitional//EN" "frameset.dtd">
<frameset><predicate lemma="knit_up"><roleset id="knit_up.02" name="make with needles">
<aliases><alias pos="v">knit_up</alias><alias pos="n">knitting</alias><argalias arg="0" pos="n">knitter</argalias>
</aliases><roles><role descr="maker" f="PAG" n="0"><rolelinks/></role><role descr="where" f="loc" n="m"/></roles>
</roleset></predicate></frameset>"""


@pytest.fixture
def inventory(tmp_path):
    (tmp_path / "knit.xml").write_text(CURRENT_LAYOUT)
    return load_inventory(tmp_path)


def get_names(senses):
    return [sense.name for sense in senses]


def test_the_current_propbank_layout(inventory):
    assert (inventory.name, inventory.version) == ("propbank", "3.4")
    assert (
        get_names(inventory.senses_for("Knit up", "VERB"))
        == get_names(inventory.senses_for("knitting"))
        == ["knit_up.02"]
    )
    assert inventory.senses_for("knitting", "VERB") == inventory.senses_for("knitter") == ()
    assert inventory.roles_of("knit_up.02") == (Role("ARG0", True, "maker", "PAG"), Role("ARGM-LOC", False, "where"))


@pytest.mark.parametrize(
    ("role", "expected_description"),
    [(None, "make with needles"), ("R-A0", "maker"), ("AM-LOC", "where"), ("ARGM-TMP", "time"), ("ARG3", None)],
)
def test_descriptions(inventory, role, expected_description):
    assert inventory.describe("knit_up.02", role) == expected_description


def test_a_saved_inventory_round_trips(inventory, tmp_path):
    inventory.save(tmp_path / "saved.json")
    loaded = load_inventory(tmp_path / "saved.json")
    assert (loaded.name, loaded.version, loaded.senses) == (inventory.name, inventory.version, inventory.senses)


def test_malformed_xml_is_recovered_with_a_warning_that_names_the_line(tmp_path, caplog):
    (tmp_path / "knit.xml").write_text(CURRENT_LAYOUT.replace("</roleset>", "</example></roleset>"))
    assert list(load_inventory(tmp_path).senses) == ["knit_up.02"]
    assert "knit.xml:6" in caplog.text


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("", "contains no PropBank"),
        ("a.txt", "not an archive"),
        ("b.json", "format version 99.*Upgrade Rolecast"),
        ("c.json", "not an inventory"),
        ("d", "no such"),
    ],
)
def test_an_invalid_source_is_rejected(tmp_path, name, message):
    (tmp_path / "a.txt").write_text("words")
    (tmp_path / "b.json").write_text('{"rolecast_inventory": 99}')
    (tmp_path / "c.json").write_text('{"rolecast_inventory": 1}')
    with pytest.raises(RolecastError, match=message):
        load_inventory(tmp_path / name)


@pytest.mark.parametrize(("version", "noun_sense"), [("2.1.5", "decision.01"), ("3.1", "decide.01")])
def test_propbank_releases(data, version, noun_sense):
    inventory = load_inventory(data / "propbank-frames" / f"v{version}.tar.gz")
    assert (inventory.name, inventory.version) == ("propbank", version)
    assert get_names(inventory.senses_for("give", "VERB"))[0] == "give.01"
    assert noun_sense in get_names(inventory.senses_for("decision", "NOUN"))
    assert [role.name for role in inventory.roles_of("give.01")] == ["ARG0", "ARG1", "ARG2"]


def test_framenet_release(data):
    inventory = load_inventory(data / "framenet" / "framenet-1.7.tar.gz")
    assert (inventory.name, inventory.version, len(inventory.senses)) == ("framenet", "1.7", 1221)
    assert "Giving" in get_names(inventory.senses_for("hand over", "VERB"))
    assert {role.name for role in inventory.roles_of("Giving") if role.core} == {"Donor", "Theme", "Recipient"}
    assert "<" not in inventory.describe("Giving")
