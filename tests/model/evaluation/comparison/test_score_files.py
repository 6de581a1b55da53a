import pytest

from model.errors import UserError
from model.evaluation.comparison.score_files import read_scores

HEADER = "approach,log,fold,similarity\n"
SCORES = HEADER + "a,loans,0,0.625\na,loans,1,1\nb,loans,0,NA\n"


def read(folder, *texts):
    paths = [folder / f"{number}.csv" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(text.encode())
    return read_scores(paths)


def test_files_are_joined_and_a_missing_score_is_a_gap(tmp_path):
    assert read(tmp_path, SCORES, HEADER + "a,loans,0,0.625\nc,tickets,0,0\n") == {
        "a": {"loans": {"0": 0.625, "1": 1}},
        "b": {"loans": {}},
        "c": {"tickets": {"0": 0}},
    }


def test_a_file_from_a_spreadsheet_reads_the_same(tmp_path):
    saved = (
        "\ufeffLog;Approach;Fold;Similarity;Note\r\n"
        "loans;a;0;0,625;x\r\nloans; a ;1;1,000;\r\n;;;;\r\nloans;b;0;;\r\n"
    )
    assert read(tmp_path, saved) == read(tmp_path, SCORES)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a,loans,0,0.7", r"line 2: a on fold 0 of loans scores 0.7, but 0.625 in .*0.csv, line 2"),
        ("c,loans,0,62.5", "line 2: the similarity 62.5 is not between 0 and 1"),
        ("c,loans,0,good", "line 2: 'good' is not a number"),
        ("c,,0,0.5", "line 2: the log is empty"),
        ("", "1.csv"),
    ],
)
def test_faults_are_named(tmp_path, row, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, SCORES, f"{HEADER}{row}\n")
