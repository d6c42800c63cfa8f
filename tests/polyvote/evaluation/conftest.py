import json

import pytest

from tests.support.recordings import record


@pytest.fixture
def news(tmp_path):
    return record(tmp_path / "sets/en-de/news", lines=40)


@pytest.fixture
def evaluate(cli, news):
    def figures(*arguments):
        status, printed, complaints = cli(
            "evaluate", "--json", "--runs", 1, "--jobs", 1, *arguments
        )
        assert status == 0, complaints
        return json.loads(printed)

    return figures
