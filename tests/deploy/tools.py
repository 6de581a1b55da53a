import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

DEPLOY = Path(__file__).parents[2] / "deploy"


def run_tool(tool, *arguments, env=None):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    command = [tool, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}))
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def grafana_queries():
    panels = json.loads((DEPLOY / "grafana/aston-monitor.json").read_text())["panels"]
    queries = (target["expr"] for panel in panels for target in panel["targets"])
    return [query.replace("$__rate_interval", "1m") for query in queries]
