import shutil

from monitor.config import Settings
from monitor.store import ModelStore
from monitor.worker.models import ModelWatcher
from tests.models import small_checkpoint
from tests.streams import altered


def test_the_first_version_of_a_store_that_was_made_again_is_taken_up(tmp_path):
    settings = Settings(models={"store": str(tmp_path)})
    watcher = ModelWatcher(settings, refused=lambda: None)
    for checkpoint in (small_checkpoint(), altered(small_checkpoint())):
        shutil.rmtree(tmp_path)
        ModelStore(settings.models).publish(checkpoint)
        version, predictor = watcher.look()
        assert (version, predictor.checkpoint.fingerprint) == ("v1", checkpoint.fingerprint)
        assert watcher.look() is None
