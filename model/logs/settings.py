"""Settings for reading log files."""

from model.section import Section


class LogSettings(Section):
    """How log files are read."""
