"""How often `voting-2-audit` can afford an audit."""

from polyvote_streams.voting.means import Mean
from polyvote_streams.voting.policy import Ledger, RequestFacts

# Spending above the budget, such as the opening's, is made up over about this many requests.
_REPAYMENT_REQUESTS = 250


def affordable_share(budget: float, seats: int, ledger: Ledger) -> float:
    """The share of requests that may have this many seats, if the rest ask one system."""
    saved = budget * ledger.requests - ledger.decodes
    allowance = budget + saved / (_REPAYMENT_REQUESTS + ledger.requests / 4)
    # No debt takes more than half of the audits.
    allowance = max(allowance, (budget + 1) / 2)
    return (allowance - 1) / (seats - 1)


def relative_length(facts: RequestFacts) -> float:
    """The text's length over the task's mean. A long one has more to gain, and more to teach."""
    ledger = facts.ledger
    return facts.text_bytes * (ledger.requests + 1) / (ledger.text_bytes + facts.text_bytes)


def spent(ledger: Ledger, facts: RequestFacts, decodes: int, agreement: float | None) -> Ledger:
    """The ledger after a request. Feedback is the user's own spending, and is left out."""
    if facts.is_feedback:
        return ledger
    usual = Mean(ledger.agreement, ledger.comparisons)
    if agreement is not None:
        usual = usual.joined(agreement, weight=1)
    return Ledger(
        requests=ledger.requests + 1,
        text_bytes=ledger.text_bytes + facts.text_bytes,
        decodes=ledger.decodes + decodes,
        comparisons=int(usual.weight),
        agreement=usual.value,
    )
