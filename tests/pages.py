"""The dashboard as its users meet it: a process, its API, and its page in Chromium."""

import json
import shutil
import urllib.error
import urllib.request
from contextlib import contextmanager
from urllib.parse import urlencode

from playwright.sync_api import sync_playwright

from tests.processes import PATIENCE, Process

_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def find_chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium())


def fetch(url, headers=None, body=None):
    """The response, whatever its status."""
    data = None if body is None else json.dumps(body).encode()
    try:
        return _direct.open(urllib.request.Request(url, data, headers or {}), timeout=PATIENCE)
    except urllib.error.HTTPError as refusal:
        return refusal


def events(stream):
    """The kind, data and id of each server-sent event."""
    fields = {}
    for line in stream:
        name, _, value = line.decode().removesuffix("\n").partition(": ")
        fields[name] = value
        if line == b"\n" and "event" in fields:
            yield fields["event"], json.loads(fields["data"]), fields.get("id")
            fields = {}


class Client:
    address: str

    def api(self, name, **values):
        with fetch(f"{self.address}api/{name}?{urlencode(values)}") as response:
            assert response.status == 200, response.read()
            return json.load(response)


class Dashboard(Process, Client):
    """Entering it waits until it has read the topics."""

    def __init__(self, settings, port=0):
        super().__init__("dashboard", "--port", port, settings=settings)

    def __enter__(self):
        try:
            self.address = self.wait_for(self.stdout_line, "its address")
            self.wait_for(lambda: self.api("status")["loaded"], "the topics to be read")
        except BaseException as error:
            self.__exit__(error)
            raise
        return self

    def stdout_line(self):
        return self.stdout.endswith("\n") and self.stdout.strip()
