"""Settings for reading log files."""

from typing import Literal

from pydantic import Field, field_validator

from model.logs.dates import ORDERS
from model.section import Section


class LogSettings(Section):
    """How log files are read. What is not set is recognised from the file."""

    case_column: str | None = Field(default=None, examples=["Ticket"])
    """The column of case ids."""
    activity_column: str | None = Field(default=None, examples=["Status"])
    """The column of activities."""
    timestamp_column: str | None = Field(default=None, examples=["Changed at"])
    """The column of times."""
    resource_column: str | None = Field(default=None, examples=["Agent"])
    """The column of resources. "" reads none."""
    lifecycle_column: str | None = Field(default=None, examples=["Phase"])
    """The column of lifecycle values, such as start and complete. "" reads none."""
    date_format: str | None = Field(default=None, examples=["day-first"])
    """One of day-first, month-first and year-first, or a pattern such as "%d/%m/%Y %H:%M"."""
    decimal: Literal[".", ","] | None = Field(default=None, examples=[","])
    """The decimal mark of numbers in text."""
    encoding: str | None = Field(default=None, examples=["cp1250"])
    """The encoding of a CSV file."""
    sheet: str | None = Field(default=None, examples=["Events"])
    """The sheet of a workbook."""
    all_finished: bool = False
    """Take every case as finished."""

    @field_validator("date_format")
    @classmethod
    def _is_a_format(cls, text: str | None) -> str | None:
        if text and text not in ORDERS and "%" not in text:
            raise ValueError(f'give {", ".join(ORDERS)} or a pattern such as "%d/%m/%Y %H:%M"')
        return text
