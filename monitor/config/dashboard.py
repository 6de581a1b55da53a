"""Settings of the dashboard."""

from model.section import Section


class DashboardSettings(Section):
    """The live web page."""
