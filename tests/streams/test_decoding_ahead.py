from random import Random
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from polyvote_schemas.ecosystem import PolicyName
from polyvote_streams.tasks.rules import Rules
from tests.support.machine import Machine, random_fields


@pytest.mark.parametrize(
    ("systems", "voting", "requests_at_once"),
    [
        ("abcde", {"policy": "voting-1", "window": 2}, 32),
        ("abc", {"policy": "voting-2-real", "window": 2}, 32),
        ("a", {"policy": "voting-2-audit", "window": 2}, 32),
        ("abcd", {"policy": "voting-2-audit", "window": 2, "committee": 5}, 32),
        ("abcd", {"policy": "voting-2-audit", "committee": 5, "costs": {"a": 9}}, 2),
        ("abc", {"policy": "voting-2-real", "window": 1}, 1),
        ("abcd", {"policy": "voting-2-real"}, 1),
        ("abc", {"policy": "voting-2-real", "max_decodes": 2}, 1),
    ],
)
def test_only_a_committee_that_beliefs_cannot_change_is_asked_ahead(
    systems, voting, requests_at_once
):
    machine = Machine(systems, **voting)
    for _ in range(40):
        machine.request()
    assert len({job.offset for _, job in machine.jobs}) == requests_at_once


@given(st.sampled_from(get_args(PolicyName)), st.integers(2, 8), st.integers())
def test_decoding_ahead_changes_no_result_and_no_belief(policy, window, seed):
    random = Random(seed)
    requests = [random_fields(random) for _ in range(40)]

    def run():
        machine = Machine("abc", policy=policy, window=window, committee=4)
        for fields in requests:
            machine.request(**fields)
            while machine.jobs and random.random() < 0.5:
                machine.answer(random.randrange(len(machine.jobs)))
        machine.answer_all()
        return machine.results, machine.dispatcher.tasks["task"].state

    ahead = run()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Rules, "has_fixed_committee", lambda *_: False)
        assert run() == ahead


@pytest.mark.parametrize(
    ("voting", "ends"),
    [
        ({}, [2, 4, 6, 10, 16, 26, 43, 71, 118, 196, 324, 452]),
        ({"window": 1}, [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]),
        ({"max_decodes": 4}, [1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15]),
        ({"systems": "abcdefghij"}, [1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15]),
    ],
)
def test_rounds_are_long_where_an_audit_can_seat_every_system(voting, ends):
    rules = Machine(policy="voting-2-audit", **voting).rules
    assert [rules.round_end(start) for start in [0, *ends[:-1]]] == ends
