"""The rebalance's states, with events in the orders that Faust's threads can give them."""

import pytest

from polyvote_streams.agent.rebalance import Rebalance, RebalanceState

TAKING_OVER = "counted assigned recovered take_over_began"


@pytest.mark.parametrize(
    ("events", "state"),
    [
        ("", "UNASSIGNED"),
        (f"{TAKING_OVER} take_over_done", "OWNING"),
        (f"{TAKING_OVER} take_over_done recovered", "OWNING"),
        (f"{TAKING_OVER} take_over_refused", "RECOVERED"),
        (f"{TAKING_OVER} take_over_done counted", "UNASSIGNED"),
        (f"{TAKING_OVER} counted take_over_done", "UNASSIGNED"),
        (f"{TAKING_OVER} revoked take_over_done", "UNASSIGNED"),
        (f"{TAKING_OVER} counted revoked assigned take_over_done", "RECOVERING"),
        (f"{TAKING_OVER} counted revoked assigned recovered take_over_done", "RECOVERED"),
        ("counted assigned counted revoked recovered", "UNASSIGNED"),
    ],
)
def test_late_events_of_an_earlier_assignment_change_nothing(events, state):
    happened = []
    rebalance = Rebalance(lambda: happened.count("counted"))
    for event in events.split():
        happened.append(event)
        if event != "counted":
            getattr(rebalance, event)()
    assert rebalance.state is RebalanceState[state]
