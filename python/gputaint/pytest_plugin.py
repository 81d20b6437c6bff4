"""Gives pytest the fixture `no_gputaint_findings`, which fails a test that causes a finding."""

from collections.abc import Generator
from typing import Any

import pytest

from . import _api, _settings


class Watch:
    """Remembers how often each finding has happened, since the runtime merges repeats."""

    def __init__(self) -> None:
        self._counts: list[int] = []
        self._take_new()

    def _take_new(self) -> list[dict[str, Any]]:
        report = _api.report()
        # The report only ever adds findings at the end of its list.
        before = self._counts + [0] * (len(report["findings"]) - len(self._counts))
        self._counts = [finding["count"] for finding in report["findings"]]
        return [
            finding
            for finding, count in zip(report["findings"], before, strict=True)
            if finding["count"] > count and (report["strict"] or finding["kind"] != "untracked")
        ]

    def check(self) -> None:
        """Fails the test if a finding has happened since the last check."""
        lines = []
        for finding in self._take_new():
            place = finding["place"]
            where = f" at {place['file']}:{place['line']}" if place["line"] else ""
            lines.append(f"gputaint: {finding['kind']}{where}: {finding['message']}")
            for route in finding["routes"]:
                lines.append("  " + "\n    then ".join(step["text"] for step in route["steps"]))
        if lines:
            pytest.fail("\n".join(lines), pytrace=False)


_WATCH = pytest.StashKey[Watch]()


@pytest.fixture
def no_gputaint_findings(request: pytest.FixtureRequest) -> Generator[None, None, None]:
    """Fails the test if it causes a finding of gputaint's."""
    if not _settings.current().tracks:
        pytest.fail("no_gputaint_findings needs mode `track` or `both`", pytrace=False)
    watch = request.node.stash[_WATCH] = Watch()
    yield
    # The other fixtures' clean-up may have caused one more.
    watch.check()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """Checks as the test's body ends. A failure of the fixture itself would count as an error."""
    yield
    if _WATCH in item.stash:
        item.stash[_WATCH].check()
