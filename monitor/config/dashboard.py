"""Settings of the dashboard."""

from pathlib import Path

from pydantic import Field, SecretStr

from model.section import Section


class DashboardSettings(Section):
    """The live web page."""

    host: str = Field(default="127.0.0.1", min_length=1)
    """The address to listen on. Any but loopback needs a token."""
    port: int = Field(default=8765, ge=0, le=65_535)
    """The port to listen on. 0 takes a free one."""
    token: SecretStr | None = Field(default=None, examples=[""])
    """What viewers must give, 16 characters or more. Best set as ASTON_DASHBOARD__TOKEN."""
    token_file: Path | None = Field(default=None, examples=["/run/secrets/dashboard-token"])
    """A file that holds the token."""
    max_open: int = Field(default=1_000_000, ge=1)
    """Open cases held. Past this, the longest silent go, and the page says how many."""
    max_events: int = Field(default=5_000_000, ge=1)
    """Events held, of all cases. Past this, finished cases go first, then the longest silent."""
    max_finished: int = Field(default=10_000, ge=1)
    """The most recently finished cases that can still be looked at."""
