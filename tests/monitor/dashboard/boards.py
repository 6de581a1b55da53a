"""A dashboard's state without Kafka or a server."""

import json
import time

from monitor.config import Settings
from monitor.dashboard.board import Board, Record
from monitor.dashboard.index import MAX_PAGE, Query
from monitor.dashboard.views import detail, process, worklist
from monitor.messages import encode


def give(board, *messages):
    for kind, _, value in messages:
        board.take(Record(kind, value, time.time()))
    return board


def live_board(settings=None, loaded=(), stored=()):
    board = give(Board(settings or Settings()), *loaded)
    for case in stored:
        board.take_stored(case)
    list(board.go_live())
    return board


def plain(answer):
    return json.loads(encode(answer))


def rows(board, now=0, **query):
    return plain(worklist.page(board.register, Query(**{"limit": MAX_PAGE} | query), now))["cases"]


def ids(board, **query):
    return [row["case_id"] for row in rows(board, **query)]


def case(board, case_id, **asked):
    return plain(detail.view(board.register, detail.Asked(case_id, **asked)))


def labels(board, case_id, **asked):
    return "".join(entry["label"] for entry in case(board, case_id, **asked)["timeline"])


def process_map(board, **asked):
    return plain(process.view(board.register.flow, process.Asked(**asked)))
