from pathlib import Path

import pytest

from model.errors import UserError
from model.evaluation.fold_files import find_fold_file, log_name, read_folds
from tests.traces import trace

TRACES = [trace("AB", case_id) for case_id in ("007", "7", "NA")]
FOLDS = "case_id,fold_0,fold_1\n007,test,train\n7,train,validation\nNA,validation,test\n"


def read(folder, text, keep_validation=False):
    path = folder / "folds.csv"
    path.write_bytes(text.encode())
    return [
        [
            [one.case_id for one in part]
            for part in (split.train, split.validation or [], split.test)
        ]
        for split in read_folds(path, TRACES, keep_validation)
    ]


def test_validation_cases_join_training_unless_they_are_kept(tmp_path):
    assert read(tmp_path, FOLDS) == [[["7", "NA"], [], ["007"]], [["007", "7"], [], ["NA"]]]
    assert read(tmp_path, FOLDS, True) == [[["7"], ["NA"], ["007"]], [["007"], ["7"], ["NA"]]]


def test_a_file_from_a_spreadsheet_reads_the_same(tmp_path):
    saved = (
        "\ufeffOur folds;;\r\nFold 1;Case ID;Fold 0\r\n"
        "Test;NA;val\r\n;;\r\ntrain ;007;TEST\r\nValidation;7;Train\r\n"
    )
    assert read(tmp_path, saved, True) == read(tmp_path, FOLDS, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FOLDS.replace("7,train,v", "7,tran,v"), "line 3: fold_0 is 'tran'"),
        (FOLDS + "7,test,test\n", "line 5: case '7' is listed again"),
        (FOLDS + "8,test,test\n", "not in the log: 1, such as '8'"),
        (FOLDS.replace("007,test,train\n", ""), "lacks cases of the log: 1, such as '007'"),
        (FOLDS.replace("007,test", "007,train"), "no case has the role test in fold_0"),
        (FOLDS.replace("fold_", "part_"), "one column for each fold"),
        (FOLDS.replace("fold_1", "fold_0"), "one column for each fold"),
        (FOLDS.replace("case_id", "ticket"), "case_id"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, text)


def test_a_folder_holds_each_logs_file_under_its_name(tmp_path):
    for name in "loans.csv", "loans_2024.csv":
        (tmp_path / name).touch()
    assert find_fold_file(tmp_path, log_name(Path("Loans.xes.gz"))) == tmp_path / "loans.csv"
    with pytest.raises(UserError, match=r"such as tickets\.csv"):
        find_fold_file(tmp_path, "tickets")
