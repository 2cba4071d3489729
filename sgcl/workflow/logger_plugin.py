"""A Snakemake logger plugin that passes on when jobs start and end."""

import sys
from dataclasses import dataclass, field
from logging import LogRecord
from pathlib import Path
from typing import Optional

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry
from snakemake_interface_logger_plugins.settings import LogHandlerSettingsBase

from sgcl.workflow.adapter.workflow import job_name
from sgcl.workflow.events import Event, send


@dataclass
class LogHandlerSettings(LogHandlerSettingsBase):
    # Snakemake builds its option from this annotation, and knows only this way to write it.
    events: Optional[Path] = field(default=None, metadata={"help": "The file that `sgcl run` follows."})  # noqa: UP045


class LogHandler(LogHandlerBase):
    writes_to_stream = writes_to_file = needs_rulegraph = False
    # Snakemake's own filter would hide the jobs under `--quiet`.
    has_filter = has_formatter = True

    def __post_init__(self) -> None:
        assert isinstance(self.settings, LogHandlerSettings) and self.settings.events
        self._file = Path(self.settings.events)
        self._jobs: dict[int, tuple[str, bool]] = {}

    def emit(self, record: LogRecord) -> None:
        fields = vars(record)
        kind, number = fields.get("event"), fields.get("jobid", fields.get("job_id"))
        if kind == LogEvent.JOB_INFO and fields["log"]:
            self._jobs[fields["jobid"]] = job_name(fields["log"][0]), fields["local"]
        if number not in self._jobs:
            return
        name, is_local = self._jobs[number]
        if kind == LogEvent.JOB_INFO:
            send(self._file, Event("started" if is_local else "submitted", name))
        elif kind == LogEvent.JOB_FINISHED:
            send(self._file, Event("finished", name))
        elif kind == LogEvent.JOB_ERROR:
            send(self._file, Event("failed" if is_local else "ended_attempt", name))


def register() -> None:
    """Snakemake itself finds only plugins that are packages of their own."""
    LoggerPluginRegistry().register_plugin("snakemake_logger_plugin_sgcl", sys.modules[__name__])
