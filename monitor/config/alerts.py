"""The rules that raise alerts."""

from model.section import Section


class AlertSettings(Section):
    """Alerts."""
