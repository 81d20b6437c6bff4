#!/usr/bin/env python3
"""Draws the server's batch over time, with an arrow for each crossing that gputaint reported.

    ./server > replies.txt
    GPUTAINT_OPTIONS=report=mask.json ./server mask
    draw.py replies.txt mask.json... > server.svg

Name each report after its bug, since the picture uses that name. No bug changes the schedule, so
one file of replies serves for all of them.
"""

import html
import json
import pathlib
import re
import sys
from collections.abc import Iterator
from typing import Any

STEP_WIDTH, SLOT_HEIGHT, BAR_HEIGHT, LINE_HEIGHT = 21, 36, 18, 20
LEFT, TOP, WIDTH = 52, 24, 780
COLOURS = ["#0072b2", "#d55e00", "#009e73"]

# A tenant's slot in the batch, its first step and its last step.
Stay = tuple[int, int, int]


def read_schedule(path: pathlib.Path) -> dict[str, Stay]:
    """Returns each tenant's slot, first step and last step."""
    lines = re.findall(r"(tenant \d+): slot (\d+), steps (\d+) to (\d+)", path.read_text())
    return {tenant: (int(slot), int(first), int(last)) for tenant, slot, first, last in lines}


def read_crossings(path: pathlib.Path) -> dict[tuple[str, str], Any]:
    """Returns the first finding for each pair of tenants. Later ones only follow from it."""
    first: dict[tuple[str, str], Any] = {}
    for finding in json.loads(path.read_text())["findings"]:
        if finding["kind"] == "leak-to-other":
            for source in finding["sources"]:
                first.setdefault((source, finding["allowed"][0]), finding)
    return first


def middle(slot: int) -> int:
    return TOP + slot * SLOT_HEIGHT + BAR_HEIGHT // 2


def text(x: int, y: int, words: str, style: str = "") -> str:
    return f"<text x='{x}' y='{y}'{style}>{html.escape(words, quote=False)}</text>"


def draw_bar(tenant: str, slot: int, first: int, last: int, colour: str | None) -> Iterator[str]:
    x, width = LEFT + first * STEP_WIDTH, (last + 1 - first) * STEP_WIDTH - 2
    yield (
        f"<rect x='{x}' y='{TOP + slot * SLOT_HEIGHT}' width='{width}' height='{BAR_HEIGHT}'"
        f" rx='3' fill='{colour or '#d0d7de'}'/>"
    )
    ink = "#fff" if colour else "#24292f"
    yield text(x + 2, middle(slot) + 4, tenant.split()[1], f" fill='{ink}' font-size='11'")


def draw_arrow(source: Stay, victim: Stay, colour: str) -> Iterator[str]:
    """Draws an arrow from one tenant's bar to another's.

    It is at the last step in which both are served, or else between their nearest ends.
    """
    step = min(source[2], victim[2])
    x0, x1 = (LEFT + max(step, first) * STEP_WIDTH + 9 for _, first, _ in (source, victim))
    down = 1 if victim[0] > source[0] else -1
    y0 = middle(source[0]) + down * BAR_HEIGHT // 2
    y1 = middle(victim[0]) - down * BAR_HEIGHT // 2
    bend = (y0 + y1) // 2
    yield (
        f"<path d='M{x0} {y0}C{x0} {bend} {x1} {bend} {x1} {y1 - 7 * down}' fill='none'"
        f" stroke='{colour}' stroke-width='2.5'/>"
    )
    yield f"<path d='M{x1} {y1}l-5 {-8 * down}h10z' fill='{colour}'/>"


def draw(schedule: dict[str, Stay], reports: list[pathlib.Path]) -> Iterator[str]:
    slots = 1 + max(slot for slot, _, _ in schedule.values())
    colour_of: dict[str, str] = {}
    arrows: list[str] = []
    captions: list[str] = []
    y = TOP + slots * SLOT_HEIGHT
    for index, report in enumerate(reports):
        colour = COLOURS[index % len(COLOURS)]
        for (source, victim), finding in read_crossings(report).items():
            colour_of.setdefault(victim, colour)
            colour_of.setdefault(source, "#57606a")
            arrows += draw_arrow(schedule[source], schedule[victim], colour)
            place, buffer = finding["place"], finding["range"].get("part", f"{victim}'s reply")
            line = f"{pathlib.Path(place['file']).name}:{place['line']}"
            y += LINE_HEIGHT
            captions += [
                text(LEFT, y, report.stem, f" fill='{colour}' font-weight='bold'"),
                text(LEFT + 136, y, f'"{source}" reaches {buffer}, at {line}'),
            ]
    yield (
        f"<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{y + 10}'"
        " font-family='sans-serif' font-size='13' fill='#768390'>"
    )
    yield text(LEFT, 14, f"{len(schedule)} tenants pass through one batch, from left to right")
    for slot in range(slots):
        yield text(0, middle(slot) + 4, f"slot {slot}")
    for tenant, when in schedule.items():
        yield from draw_bar(tenant, *when, colour_of.get(tenant))
    yield from [*arrows, *captions, "</svg>"]


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    replies, *reports = map(pathlib.Path, sys.argv[1:])
    print("\n".join(draw(read_schedule(replies), reports)))
