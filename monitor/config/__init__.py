"""Settings: config.toml, then ASTON_SECTION__KEY variables, then flags."""

from monitor.config.loading import load_settings
from monitor.config.settings import Settings

__all__ = ["Settings", "load_settings"]
