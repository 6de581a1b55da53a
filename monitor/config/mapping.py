"""Settings that turn other systems' messages into events."""

from model.section import Section


class MappingSettings(Section):
    """Mapping."""
