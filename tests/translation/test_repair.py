"""Detection and repair of degenerate translations."""

from rolecast.translation import repair


def test_repetition_is_a_loop_only_if_absent_from_source():
    assert repair.has_repetition_loop(["de", "la"] * 5, ["from", "here"])
    assert not repair.has_repetition_loop(["nu"] * 5, ["no"] * 5)


def test_dense_script_is_not_classified_as_truncated():
    source = "The old fisherman mended all of his nets before the storm came."
    assert repair.is_truncated("Pescarul bătrân.", source)
    assert repair.is_truncated("Bătrânul pescar și-a reparat toate plasele înainte �", source)
    assert not repair.is_truncated("老渔夫在暴风雨来临之前补好了所有的网。", source)


def test_unknown_characters_are_restored_from_source():
    def restore_characters(translation, source):
        return repair.restore_source_characters(translation, source, str.isascii)

    assert restore_characters("�ara lui Bj�rn și Mu�oz", "Muñoz and Bjørn's land") == "�ara lui Bjørn și Muñoz"
    assert restore_characters("casa Mu�ozului", "Muñoz's house") == "casa Muñozului"
