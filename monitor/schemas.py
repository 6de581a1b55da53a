"""JSON Schemas of the public messages. `python -m monitor.schemas FOLDER` writes them."""

import json
import sys
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from model.event_message import EventMessage
from monitor.messages import (
    AlertMessage,
    CaseMessage,
    OpenCaseRow,
    PredictionMessage,
    RejectedMessage,
)
from monitor.model_reports import ModelReport

MESSAGES: dict[str, Any] = {
    "events": EventMessage,
    "predictions": PredictionMessage,
    "rejected": RejectedMessage,
    "cases": CaseMessage,
    "alerts": AlertMessage,
    "open_cases": OpenCaseRow,
    "models": ModelReport,
}


def schema_files() -> dict[str, str]:
    return {
        f"{topic}.json": json.dumps(TypeAdapter(message).json_schema(), indent=1) + "\n"
        for topic, message in MESSAGES.items()
    }


if __name__ == "__main__":
    for name, text in schema_files().items():
        Path(sys.argv[1], name).write_text(text)
