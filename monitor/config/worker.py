"""Settings of the worker process."""

from pydantic import Field

from model.section import Duration, Section, written


class WorkerSettings(Section):
    """The worker process."""

    cache_bytes: int = Field(default=128 * 1024 * 1024, ge=0)
    """Memory for encoder states. A case that drops out is rebuilt, with the same result."""
    session_timeout: Duration = written("6s", ge=1)
    """How long a dead worker keeps its partitions. Brokers accept no less than 6s by default."""
    model_poll: Duration = written("2s", gt=0)
    """How often the model store is asked for its current version."""
    port: int | None = Field(default=None, ge=0, le=65535)
    """Serve /healthz, /readyz and /metrics on this port. Unset, no port is opened."""
    host: str = "127.0.0.1"
    """The address that this port is bound to."""
    stalled_after: Duration = written("60s")
    """/healthz fails when a partition has made no progress for this long."""
