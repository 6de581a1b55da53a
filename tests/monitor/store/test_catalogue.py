from contextlib import suppress

import msgspec
from hypothesis import given
from hypothesis import strategies as st

from model.checkpoint import Extent
from model.errors import UserError
from monitor.store.catalogue import Catalogue, Version, decode_catalogue

VERSION = Version("folder", 0, {}, Extent(1, 0, 1, 0, 0), {}, None)
ACTIONS = st.sampled_from(["publish", "store", "roll back", "v1", "v2", "v5"])


@given(st.lists(ACTIONS, max_size=30), st.integers(1, 3))
def test_any_history_keeps_the_last_two_that_served_and_reuses_no_name(actions, keep):
    catalogue, names = Catalogue(), []
    for action in actions:
        if action in ("publish", "store"):
            names.append(name := catalogue.next_name)
            catalogue = catalogue.adding(VERSION)
            whole = catalogue.promoting(name) if action == "publish" else catalogue
            catalogue = whole.pruned(keep)
            assert catalogue.served[-2:] == whole.served[-2:]
            assert name in catalogue.versions
        else:
            with suppress(UserError):
                back = action == "roll back"
                catalogue = catalogue.rolling_back() if back else catalogue.promoting(action)
                assert catalogue.held if back else catalogue.current == action
        assert set(catalogue.served) <= catalogue.versions.keys()
        assert len(catalogue.versions) <= keep + 2
    assert len(set(names)) == len(names)
    assert decode_catalogue(msgspec.json.encode(catalogue), "here") == catalogue
