"""One structlog pipeline for our log lines and the libraries'."""

import logging
import sys

import structlog
from structlog.typing import Processor

# At DEBUG the Kafka clients print passwords and the S3 clients print signed requests.
LIBRARY_LEVELS = {"debug": logging.INFO, "error": logging.ERROR}


def configure_logging(level: str) -> None:
    shared: list[Processor] = [
        structlog.stdlib.add_log_level,
        structlog.stdlib.add_logger_name,
        structlog.processors.TimeStamper(fmt="iso"),
    ]
    render: list[Processor] = (
        [
            structlog.dev.ConsoleRenderer(
                exception_formatter=structlog.dev.plain_traceback, repr_native_str=True
            )
        ]
        if sys.stderr.isatty()
        else [structlog.processors.format_exc_info, structlog.processors.JSONRenderer()]
    )
    structlog.configure(
        processors=[
            structlog.stdlib.filter_by_level,
            *shared,
            structlog.stdlib.ProcessorFormatter.wrap_for_formatter,
        ],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.stdlib.BoundLogger,
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=shared,
            processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, *render],
        )
    )
    logging.basicConfig(
        handlers=[handler], level=LIBRARY_LEVELS.get(level, logging.WARNING), force=True
    )
    logging.captureWarnings(True)
    for package in ("model", "monitor"):
        logging.getLogger(package).setLevel(level.upper())
