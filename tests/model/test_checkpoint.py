import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.checkpoint import DESCRIPTION_FILE, FORMAT, WEIGHTS_FILE, Checkpoint
from model.errors import UserError
from tests.models import random_checkpoint

CHECKPOINT = random_checkpoint(["A", "<unk>", "é\n"], hidden=4, embedding=2)
FILES = CHECKPOINT.to_files()


def test_files_read_back_as_the_same_model():
    read = Checkpoint.from_files(FILES)
    assert (read.activities, read.recipe) == (CHECKPOINT.activities, CHECKPOINT.recipe)
    np.testing.assert_equal(read.weights, CHECKPOINT.weights)
    assert read.fingerprint == CHECKPOINT.fingerprint


def test_newer_format_is_refused_by_name():
    newer = json.dumps({"format": FORMAT + 1}).encode()
    with pytest.raises(UserError, match="Upgrade aston-monitor"):
        Checkpoint.from_files(FILES | {DESCRIPTION_FILE: newer})


@given(st.sampled_from([DESCRIPTION_FILE, WEIGHTS_FILE]), st.floats(0, 0.999))
def test_half_written_file_is_refused(name, share):
    with pytest.raises(UserError, match="corrupt"):
        Checkpoint.from_files(FILES | {name: FILES[name][: int(share * len(FILES[name]))]})


@pytest.mark.parametrize("bias", [np.zeros(5, np.float32), np.full(4, np.nan, np.float32)])
def test_weights_that_would_mislead_the_kernels_are_refused(bias):
    spoilt = replace(CHECKPOINT, weights=CHECKPOINT.weights | {"output.bias": bias})
    with pytest.raises(UserError, match=r"output\.bias"):
        Checkpoint.from_files(spoilt.to_files())
