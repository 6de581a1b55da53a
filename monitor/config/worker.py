"""Settings of the worker process."""

from model.section import Section


class WorkerSettings(Section):
    """The worker process."""
