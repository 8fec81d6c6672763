import pytest
from toy import generate_cipher_corpus, write_lines, write_parallel_files

import rolecast
from rolecast.errors import RolecastError

CORPUS = generate_cipher_corpus(300)


def test_valid_files_report_counts_and_no_problems(tmp_path, cli):
    links = write_lines(tmp_path / "links", [" ".join(f"{i}-{j}" for i, j in row[2]) for row in CORPUS])
    result = cli("check", *write_parallel_files(tmp_path, CORPUS), "--tokenized", "--links", links)
    assert result.returncode == 0
    assert f"Source: 300 sentences, {sum(len(row[2]) for row in CORPUS):,} words" in result.stdout
    assert "No problems found." in result.stdout


def test_align_reports_the_position_of_drift(tmp_path, caplog):
    source, target = write_parallel_files(tmp_path, CORPUS)
    write_lines(target, [*(row[1] for line, row in enumerate(CORPUS, 1) if line != 120), "end"])
    rolecast.align(source, target, output=tmp_path / "links", tokenized=True, aligner="statistical", workers=1)
    (drift,) = (record.getMessage() for record in caplog.records if record.levelname == "WARNING")
    assert "1 line too early" in drift
    assert abs(int(drift.split()[3].rstrip(",")) - 120) <= 2


def test_an_untranslated_copy_is_detected(tmp_path):
    source, _ = write_parallel_files(tmp_path, CORPUS)
    (problem,) = rolecast.check(source, source, source_lang="en", target_lang="fr").problems
    assert "nearly the same words" in problem
    assert not rolecast.check(source, source, source_lang="en", target_lang="en").problems


def test_links_in_a_table_with_a_header_row(tmp_path):
    table = write_lines(tmp_path / "a.tsv", ["source\ttarget\tlinks", "a b\tc\t1-0", "d\te f\t0-1", "g\th\t", ""])
    assert not rolecast.check(table, links=table, tokenized=True).problems
    assert rolecast.evaluate(table, write_lines(tmp_path / "b", ["1-0", "0-1", "", ""])).rates["aer"].value == 0


def test_links_in_a_table_that_is_not_utf8(tmp_path):
    table = tmp_path / "a.tsv"
    table.write_bytes("the summer\tété\t1-0\n".encode("cp1252"))
    assert not rolecast.check(table, links=table, tokenized=True, encoding="cp1252").problems


def test_a_missing_line_is_located(tmp_path):
    source, target = write_parallel_files(tmp_path, CORPUS)
    write_lines(target, [row[1] for line, row in enumerate(CORPUS, 1) if line != 120])
    counts, drift = rolecast.check(source, target).problems
    assert counts.startswith("The source has 300 sentences, but the target has 299.")
    assert "--documents" in counts
    assert "1 line too early" in drift
    assert abs(int(drift.split()[3].rstrip(",")) - 120) <= 2


def test_links_counted_from_one_are_detected(tmp_path):
    links = write_lines(tmp_path / "links", [" ".join(f"{i + 1}-{j + 1}" for i, j in row[2]) for row in CORPUS])
    files = write_parallel_files(tmp_path, CORPUS)
    assert "count from 1" in rolecast.check(*files, links=links, tokenized=True).problems[0]
    assert not rolecast.check(*files, links=links, tokenized=True, one_based=True).problems


def test_swapped_sides_are_detected_and_abort_a_transfer(tmp_path):
    english, french = write_parallel_files(
        tmp_path, [("she is in the garden with them", "elle est dans le jardin avec eux")] * 9
    )
    languages = {"source_lang": "en", "target_lang": "fr"}
    assert not rolecast.check(english, french, **languages).problems
    assert "Swap the files" in rolecast.check(french, english, **languages).problems[0]
    with pytest.raises(RolecastError, match="Swap the files"):
        rolecast.transfer(french, english, output=tmp_path / "run", **languages)


def test_rolesets_of_another_version_are_listed(data):
    frames = data / "propbank-frames" / "v2.1.5.tar.gz"
    [problem] = rolecast.check(data / "ewt" / "dev.conllu.gz", inventory=frames).problems
    assert "senses are not in propbank" in problem


def test_real_parallel_text_has_no_false_positives(data):
    files = data / "romanian" / "news.en.txt", data / "romanian" / "news.ro.txt"
    assert not rolecast.check(*files, source_lang="en", target_lang="ro").problems
