"""The process as a graph: its busiest activities, and the main routes between them."""

from itertools import product
from math import expm1
from typing import Annotated, Any

import msgspec

from monitor.dashboard.flow import SCALE, Edge, Flow

LISTED = 500
# A route is drawn if it takes this share of what leaves its activity.
MAIN_SHARE = 0.2


class Asked(msgspec.Struct, forbid_unknown_fields=True):
    activities: Annotated[int, msgspec.Meta(ge=1, le=60)] = 24  # on the map


def view(flow: Flow, asked: Asked) -> dict[str, Any]:
    names = {*flow.visits, *(name for name, total in flow.to_come.items() if total >= SCALE / 2)}
    listed = sorted(names, key=lambda name: (-flow.visits[name], -flow.to_come[name], name))
    mapped = listed[: min(asked.activities, len(flow.visits))]
    return {
        "total": len(flow.visits),
        "activities": [
            {
                "label": name,
                "visits": flow.visits[name],
                "depth": round(expm1(flow.depths[name] / SCALE / (flow.visits[name] or 1)), 2),
                "open": flow.open[name],
                "alerting": flow.alerting[name],
                "to_come": flow.to_come[name] / SCALE,
            }
            for name in listed[:LISTED]
        ],
        "mapped": len(mapped),
        "routes": [
            {
                "from": edge[0],
                "to": edge[1],
                "count": flow.followed[edge],
                "expected": flow.expected[edge] / SCALE,
            }
            for edge in _main_routes(flow, [None, *mapped])
        ],
    }


def _main_routes(flow: Flow, nodes: list[str | None]) -> list[Edge]:
    """Each node's busiest ways in and out, and all that are large, seen or predicted."""
    weights = {
        edge: weight
        for edge in product(nodes, nodes)
        if (weight := flow.followed[edge] + flow.expected[edge] / SCALE) >= 0.5
    }
    main: set[Edge] = set()
    for node in nodes:
        ways_out = [(node, other) for other in nodes if (node, other) in weights]
        ways_in = [(other, node) for other in nodes if (other, node) in weights]
        leaving = sum(weights[edge] for edge in ways_out)
        main.update(edge for edge in ways_out if weights[edge] >= MAIN_SHARE * leaving)
        for ways in (ways_out, ways_in):
            if onward := [edge for edge in ways if edge[0] != edge[1]]:
                main.add(max(onward, key=weights.__getitem__))
    return [edge for edge in weights if edge in main]
