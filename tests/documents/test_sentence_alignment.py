import numpy as np
import pytest
from toy import generate_cipher_corpus, write_lines

import rolecast
from rolecast.alignment.sentences import band
from rolecast.alignment.sentences.lattice import EDGE_SHAPES, Lattice
from rolecast.encoders import SMALL_ENCODER
from rolecast.errors import RolecastError
from rolecast.formats import read_parallel

ENGLISH = [
    "The ferry left the harbour at dawn.",
    "It carried forty passengers.",
    "It also carried wood and cheese.",
    '"Is the sea always so rough?" a child asked her father.',
    "At noon the wind turned, and the captain looked for shelter behind an island.",
    "They arrived on Tuesday.",
]
FRENCH = [
    "Le ferry a quitté le port à l'aube.",
    "Il transportait quarante passagers, ainsi que du bois et du fromage.",
    "« La mer est-elle toujours aussi agitée ? » demanda une enfant à son père.",
    "=Photographie reproduite avec l'aimable autorisation du musée municipal, tous droits réservés.",
    "À midi, le vent a tourné.",
    "Le capitaine a cherché un abri derrière une île.",
    "Ils sont arrivés mardi.",
]


def align_lines(directory, source, target, **options):
    paths = write_lines(directory / "a.txt", source), write_lines(directory / "b.txt", target)
    settings = {"source_lang": "en", "target_lang": "fr", "encoder": SMALL_ENCODER, "workers": 1, **options}
    result = rolecast.align_sentences(*paths, output=directory / "pairs.tsv", indices=directory / "links", **settings)
    return result, (directory / "links").read_text().splitlines()


def test_paragraphs_give_merged_and_unmatched_sentences_that_transfer_can_read(tmp_path):
    result, links = align_lines(tmp_path, [" ".join(ENGLISH)], [" ".join(FRENCH[:3]), " ".join(FRENCH[3:])])
    assert links == ["[0]:[0]", "[1, 2]:[1]", "[3]:[2]", "[]:[3]", "[4]:[4, 5]", "[5]:[6]"]
    assert result == (5, 2, 0, 1)
    pairs = list(read_parallel(tmp_path / "pairs.tsv", "en", "fr"))
    assert pairs[1:4] == [(" ".join(ENGLISH[1:3]), FRENCH[1]), (ENGLISH[3], FRENCH[2]), ("", FRENCH[3])]
    cells = (tmp_path / "pairs.tsv").read_text().replace("\n", "\t").split("\t")
    assert not any(cell.startswith(("=", '"')) for cell in cells)


def test_indices_count_empty_lines_of_segmented_text(tmp_path):
    _, links = align_lines(tmp_path, ["", ENGLISH[0], "", ENGLISH[5]], [FRENCH[0], FRENCH[6]], segmented=True)
    assert links == ["[1]:[0]", "[3]:[1]"]


def test_one_sentence_is_found_in_a_longer_translation(tmp_path):
    _, links = align_lines(tmp_path, [ENGLISH[3]], FRENCH, segmented=True)
    assert [link for link in links if not link.startswith("[]")] == ["[0]:[2]"]


def test_an_empty_side_is_rejected(tmp_path):
    with pytest.raises(RolecastError, match=r"b\.txt: the input has no sentences"):
        align_lines(tmp_path, ENGLISH, [" "])


def test_a_language_that_the_encoder_lacks_is_aligned_with_a_lexicon(tmp_path, caplog):
    caplog.set_level("INFO", "rolecast")
    corpus = generate_cipher_corpus(150)
    retained = [index for index in range(150) if index % 15 != 7]
    source, target = [row[0] for row in corpus], [corpus[index][1] for index in retained]
    _, links = align_lines(tmp_path, source, target, segmented=True, source_lang="qaa", target_lang="qab")
    expected = {f"[{source_index}]:[{target_index}]" for target_index, source_index in enumerate(retained)}
    assert "lexicon" in caplog.text
    assert len(expected - set(links)) <= 0.05 * len(expected)


@pytest.mark.parametrize("missing", [range(300), range(900, 1300), range(1700, 2000)])
@pytest.mark.parametrize("is_swapped", [False, True])
def test_a_missing_chapter_does_not_move_the_anchors(monkeypatch, missing, is_swapped):
    monkeypatch.setattr(band, "_MAX_FULL_SEARCH_CELLS", 40_000)  # Gives three levels.
    rng = np.random.default_rng(0)
    source, retained = rng.standard_normal((2000, 128)), np.delete(np.arange(2000), missing)
    sides = source.astype(np.float16), (source[retained] + rng.standard_normal((len(retained), 128))).astype(np.float16)
    anchors = band.find_anchors(*sides[::-1])[:, ::-1] if is_swapped else band.find_anchors(*sides)
    assert anchors[:, 0].tolist() == retained.tolist()
    assert anchors[:, 1].tolist() == list(range(len(retained)))


def test_posteriors_equal_those_from_enumerating_every_path():
    grid = band.Band.from_anchors(np.zeros((0, 2), np.int64), 4, 5, radius=5)
    scores = np.random.default_rng(0).standard_normal((20, len(EDGE_SHAPES))).astype(np.float32)
    lattice, expected = Lattice(grid, scores, -0.7), np.zeros(scores.shape)

    def sum_paths(row, column, follows_gap, path, score):
        if (row, column) == (3, 4):
            expected[tuple(zip(*path, strict=True))] += np.exp(score)
            return np.exp(score)
        total, node = 0.0, row * 5 + column
        for edge, (rows, columns) in enumerate(EDGE_SHAPES):
            if row + rows <= 3 and column + columns <= 4:
                is_gap = not (rows and columns)
                edge_score = scores[node, edge] - 0.7 * (is_gap and not follows_gap)
                total += sum_paths(row + rows, column + columns, is_gap, [*path, (node, edge)], score + edge_score)
        return total

    partition, posteriors = sum_paths(0, 0, False, [], 0.0), lattice.compute_posteriors()
    assert posteriors.log_partition == pytest.approx(np.log(partition), abs=1e-5)
    assert posteriors.edges == pytest.approx(expected / partition, abs=1e-5)
    links = lattice.decode_links()
    assert [[index for link in links for index in link[side]] for side in range(2)] == [[0, 1, 2], [0, 1, 2, 3]]
