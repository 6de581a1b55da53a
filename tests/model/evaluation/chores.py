"""Work for the pool's tests, which other processes must be able to import."""

import os
import time

from model.errors import UserError


def meet(folder, progress):
    (folder / str(os.getpid())).touch()
    while len(list(folder.iterdir())) < 2:
        progress(1, 2)
        time.sleep(0.01)
    return os.getpid()


def fail(progress):
    raise UserError("no good")


def die(progress):
    os._exit(9)
