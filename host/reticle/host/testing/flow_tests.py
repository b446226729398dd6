"""Collects each saved flow as a test."""

from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from reticle.host.cli.verify import read_storage_state
from reticle.host.errors import Json, ToolError
from reticle.host.flows.store import FlowStore
from reticle.host.reports.words import explanation, warning_lines
from reticle.host.testing.fixture import client_for

_WARNING = "reticle_warning"


def _set_up(config: pytest.Config) -> Json:
    state = config.getoption("reticle_storage_state")
    return {
        "url": config.getoption("reticle_url"),
        "confirmDangerous": config.getoption("reticle_confirm_dangerous"),
        "storageState": state and read_storage_state(Path(state)),
    }


class FlowItem(pytest.Item):
    def runtest(self) -> None:
        try:
            result = (
                client_for(self.config)
                .call("_flow_test", {"name": self.name, **_set_up(self.config)}, kind="private")
                .value()
            )
        except ToolError as error:
            raise pytest.fail.Exception(error.explained, pytrace=False) from None
        # Not Python warnings, which a project may have turned into errors.
        self.user_properties += [(_WARNING, f"{self.name}, {line}") for line in warning_lines(result["run"])]
        if not result["passed"]:
            pytest.fail("\n".join(explanation(result["run"])), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"flow {self.name}"


class FlowFile(pytest.File):
    def collect(self) -> Iterator[FlowItem]:
        store = FlowStore(client_for(self.config).project)
        name = next(name for name, path in store.files().items() if path == self.path)
        item = FlowItem.from_parent(self, name=name)
        item.add_marker("reticle_flow")
        try:
            flow = store.read_listed(name, self.path)
        except ToolError:
            yield item  # It fails when it runs, and the others still do run.
            return
        item.extra_keyword_matches.update(flow.labels)
        if flow.left_out_because:
            item.add_marker(pytest.mark.skip(reason=f"the flow is {flow.left_out_because}"))
        yield item


class FlowTests:
    def __init__(self, config: pytest.Config) -> None:
        config.addinivalue_line("markers", "reticle_flow: a saved Reticle flow")
        self._config = config
        self._warnings: list[str] = []
        self._files = list(FlowStore(client_for(config).project).files().values())

    def pytest_sessionstart(self) -> None:
        """Once, also under xdist, whose workers then share the host that this keeps running."""
        if not hasattr(self._config, "workerinput") and not self._config.option.collectonly:
            try:
                client_for(self._config).call("_reset", _set_up(self._config), kind="private").value()
            except ToolError as error:
                pytest.exit(error.explained, returncode=1)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call":
            self._warnings += [str(line) for name, line in report.user_properties if name == _WARNING]

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._warnings:
            terminalreporter.section("Reticle warnings")
            terminalreporter.line("\n".join(self._warnings))

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> Any:
        return FlowFile.from_parent(parent, path=file_path) if file_path in self._files else None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, session: pytest.Session, items: list[pytest.Item]) -> Generator[None]:
        """pytest never looks into a hidden folder, so the flows are added here, unless some were named."""
        if not any(isinstance(item, FlowItem) for item in items):
            items += [
                item for path in self._files for item in session.genitems(FlowFile.from_parent(session, path=path))
            ]
        return (yield)
