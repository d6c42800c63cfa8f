"""What an ecosystem means for voting: who serves each pair, and by which policy."""

import math
from collections.abc import Callable, Collection, Sequence
from functools import cached_property, lru_cache, partial

from polyvote_schemas import limits
from polyvote_schemas.ecosystem import Ecosystem, OpenAISystem, RemoteSystem, System, Voting
from polyvote_schemas.languages import Pair, closest_pair, listed_pairs
from polyvote_schemas.messages import Failure
from polyvote_schemas.priors import PriorsKey
from polyvote_streams.tasks.briefing import Briefing
from polyvote_streams.tasks.intake import Entry, UnreadableError
from polyvote_streams.voting.agreement import similarities
from polyvote_streams.voting.judged_audit import JudgedAudit
from polyvote_streams.voting.policy import Ledger, Policy, RequestFacts
from polyvote_streams.voting.voting_1 import Voting1
from polyvote_streams.voting.voting_2_audit import SHORTEST_OPENING, Voting2Audit
from polyvote_streams.voting.voting_2_binary import Voting2Binary
from polyvote_streams.voting.voting_2_real import Voting2Real

_Table = dict[str, float]
# Batches are cheapest when there are many sentences to sort by length.
_WINDOWS_AT_ONCE = 16
# A long round is at most this many windows, so that a change of leader is noticed.
_WINDOWS_IN_LONG_ROUND = 8
# Producers spell languages as they like.
_SPELLINGS_REMEMBERED = 1024
_LISTS_REMEMBERED = 256


def policy_for(voting: Voting) -> Policy:
    match voting.policy:
        case "voting-1":
            return Voting1()
        case "voting-2-real":
            return Voting2Real(math.ceil(voting.committee))
        case "voting-2-binary":
            return Voting2Binary(math.ceil(voting.committee))
        case "voting-2-audit":
            return Voting2Audit(voting.committee, voting.max_decodes)


class Rules:
    """Those of the whole ecosystem, or `of` a request whose `systems` allows `only` some of it."""

    def __init__(
        self,
        ecosystem: Ecosystem,
        similarities: Callable[[Sequence[str], str], list[list[float]]] = similarities,
        only: Collection[str] | None = None,
    ) -> None:
        self._ecosystem = ecosystem
        self.voting = voting = ecosystem.voting
        self.policy = policy_for(ecosystem.voting)
        self.served_names = list(ecosystem.served)
        allowed = {
            name
            for name in self.served_names
            if only is None or all(each in only for each in ecosystem.who_sees(name))
        }
        self.systems_by_pair = {
            pair: [name for name in names if name in allowed]
            for pair, names in ecosystem.systems_by_pair().items()
            if not allowed.isdisjoint(names)
        }
        self.judges = {
            pair: judge
            for pair, judge in ecosystem.judges_in_use().items()
            if judge in allowed and pair in self.systems_by_pair
        }
        # By served pair, the systems on trial, each with its own pair.
        self.trials = {
            pair: {name: own for name, own in on_trial.items() if name in allowed}
            for pair in self.systems_by_pair
            if (on_trial := ecosystem.trials_for(pair))
        }
        allowed -= {name for name, system in ecosystem.systems.items() if system.trial}
        self.briefing = Briefing(ecosystem)
        self._judged_policy = JudgedAudit(
            voting.committee, voting.max_decodes, judgements=voting.judgements, window=voting.window
        )
        self._has_idle_judge = bool(ecosystem.judges) and voting.policy != "voting-2-audit"
        self.chat_systems = {
            name
            for name, system in ecosystem.systems.items()
            if isinstance(system, OpenAISystem) and system.examples
        }
        self.free_systems = {
            name
            for name in ecosystem.systems
            if all(_is_free(ecosystem.systems[each]) for each in ecosystem.who_sees(name))
        }
        self.priced_names = ecosystem.priced_names()
        self.similarities = similarities
        self.max_decodes = ecosystem.voting.max_decodes
        self._priors = _by_key(ecosystem.priors, allowed)
        self._reference_scores = _by_key(ecosystem.reference_scores, allowed)
        self._judge_scores = _by_key(ecosystem.judge_scores, allowed)
        self._prices = ecosystem.prices()
        self._costs = {
            pair: {name: ecosystem.systems[name].cost for name in names}
            for pair, names in self.systems_by_pair.items()
        }
        # By pair, the systems that a request is put to at least, whatever a task believes.
        self.fewest_decodes = {
            pair: min(self.policy_of(pair).fewest_seats(costs), self.max_decodes)
            for pair, costs in self._costs.items()
        }
        self.pair_for = lru_cache(_SPELLINGS_REMEMBERED)(self._pair_for)
        self.sources_for = lru_cache(_SPELLINGS_REMEMBERED)(self._sources_for)
        self._among = lru_cache(_LISTS_REMEMBERED)(partial(Rules, ecosystem, similarities))

    def of(self, entry: Entry) -> "Rules":
        """The rules of the entry's vote, in which no system exists that may not see its text."""
        return self if entry.systems is None else self._among(entry.systems)

    def policy_of(self, pair: Pair) -> Policy:
        return self._judged_policy if pair in self.judges else self.policy

    def pair_of(self, entry: Entry) -> Pair | Failure:
        if entry.refusal or entry.systems is None:
            return entry.refusal or self.pair_for(entry.source, entry.target)
        if unknown := self.unknown_systems(entry):
            has = ", ".join(self.served_names)
            return _bad_systems(
                f"{unknown[0]!r} is not a system or a judge; the ecosystem has {has}"
            )
        pair = self.of(entry).pair_for(entry.source, entry.target)
        if isinstance(pair, Pair):
            return pair
        pair = self.pair_for(entry.source, entry.target)
        return self._none_serves(pair) if isinstance(pair, Pair) else pair

    def unknown_systems(self, entry: Entry) -> list[str]:
        return [name for name in entry.systems or () if name not in self.served_names]

    def _none_serves(self, pair: Pair) -> Failure:
        # A pivot serves only together with its steps.
        ways = [
            " with ".join(self._ecosystem.who_sees(name)) for name in self.systems_by_pair[pair]
        ]
        return _bad_systems(f"none of those named translates {pair}; name one of {', '.join(ways)}")

    def _sources_for(self, target: str) -> tuple[str, ...]:
        pairs = self.systems_by_pair
        sources = dict.fromkeys(pair.source for pair in pairs)
        return tuple(source for source in sources if closest_pair(source, target, pairs))

    def _pair_for(self, source: str, target: str) -> Pair | Failure:
        if pair := closest_pair(source, target, self.systems_by_pair):
            return pair
        offered = listed_pairs(self.systems_by_pair)
        message = f"no system translates {source!r} to {target!r}; the ecosystem has {offered}"
        return Failure("unsupported_pair", message[: limits.ERROR_MESSAGE_LENGTH])

    def check_feedback(self, entry: Entry) -> None:
        """Reject feedback that no system may be asked about. It has no result to say so in."""
        if entry.translation is not None:
            pair = self.pair_of(entry)
            if isinstance(pair, Failure):
                raise UnreadableError("bad_feedback", pair.message)

    def facts_of(
        self, pair: Pair, entry: Entry, ledger: Ledger, place: int, round_start: int
    ) -> RequestFacts:
        """What the policy may know of a request."""
        # Some places go to other pairs, and a ledger from the pool has other tasks' requests.
        bytes_a_place = ledger.text_bytes / max(ledger.requests, round_start, 1)
        return RequestFacts(
            text_bytes=len(entry.text.strip().encode()),
            ledger=ledger,
            priors=_table_for(pair, entry.domain, self._priors),
            reference_scores=_table_for(pair, entry.domain, self._reference_scores),
            costs=self._costs[pair],
            is_feedback=entry.translation is not None,
            judge_scores=_table_for(pair, entry.domain, self._judge_scores),
            prices=self._prices,
            unlearned_bytes=(place - round_start) * bytes_a_place if self.has_long_rounds else 0.0,
        )

    @cached_property
    def most_at_once(self) -> int:
        """The most requests of a task to decode at once, where little is lost by not waiting."""
        window = self.voting.window
        return 1 if window == 1 else min(_WINDOWS_AT_ONCE * window, limits.WINDOW)

    def round_end(self, start: int) -> int:
        """The place at which the round that begins at `start` ends.

        Rounds grow with what is known, so that early lessons are not spent on stale beliefs.
        """
        window = self.voting.window
        if not self.has_long_rounds:
            return start + min(max(start // 4, 1), window)
        # A system that a prior has wronged is heard only in a round that begins after it has faded.
        # With no priors, the opening goes to nearly all, whatever its first requests show.
        length = max(2 * start // 3, 2) if self._priors else max(2 * start, SHORTEST_OPENING)
        return start + min(length, _WINDOWS_IN_LONG_ROUND * window)

    @cached_property
    def has_long_rounds(self) -> bool:
        """Whether an audit seats every contender. If not, they need new rounds to take turns."""
        if not isinstance(self.policy, Voting2Audit) or self.voting.window == 1:
            return False
        if not all(map(self.has_fixed_committee, self.judges)):
            return False
        seats = min(self.policy.audit_seats, self.max_decodes)
        return all(len(names) <= seats for names in self.systems_by_pair.values())

    def has_fixed_committee(self, pair: Pair) -> bool:
        """Whether the same systems are asked, whatever a task believes of them."""
        asks_all = self.fewest_decodes[pair] == len(self.systems_by_pair[pair])
        return asks_all or not self.policy.learns

    def warnings(self) -> list[str]:
        """Set-ups that work, but in which the vote cannot tell systems apart."""
        unjudged = {p: names for p, names in self.systems_by_pair.items() if p not in self.judges}
        pairs = [pair for pair, names in unjudged.items() if len(names) == 2]
        found = []
        if self._has_idle_judge:
            found.append(f"{self.voting.policy} uses no judge; use voting-2-audit")
        tried = {name: pair for pair, names in self.trials.items() for name in names}
        for name, system in self._ecosystem.systems.items():
            if system.trial and name not in tried:
                found.append(f"{name} is on trial, but no other system serves its pairs")
            elif system.trial and tried[name] not in self.judges:
                found.append(f"{name} is on trial, but {tried[name]} has no judge to score it")
        if pairs:
            found.append(
                f"only two systems serve {listed_pairs(pairs)}: two candidates always agree "
                "equally, so only a judge, references or a third system can show which is better"
            )
        has_committees = self.voting.policy in ("voting-2-real", "voting-2-binary")
        if unjudged and (self.max_decodes < 3 or (has_committees and self.voting.committee < 3)):
            found.append("a committee of fewer than three cannot tell which candidate is better")
        if (self._priors or self._reference_scores) and self.voting.policy != "voting-2-audit":
            found.append(
                f"{self.voting.policy} ignores priors and reference scores; use voting-2-audit"
            )
        if self.voting.policy == "voting-2-audit" and self.voting.committee == 1:
            unscored = [
                pair
                for pair, names in unjudged.items()
                if len(names) > 1 and PriorsKey(pair) not in self._reference_scores
            ]
            if unscored:
                found.append(
                    f"committee = 1 asks the best system alone, but {listed_pairs(unscored)} has "
                    "no reference scores for requests with no domain; run `polyvote calibrate "
                    "--reference`"
                )
        return found


def _is_free(system: System) -> bool:
    """Whether a decode costs nothing but the time of the user's own machines."""
    is_metered = system.price is not None or system.budget_per_day is not None
    return not (is_metered or isinstance(system, RemoteSystem))


def _bad_systems(why: str) -> Failure:
    return Failure("bad_systems", f"systems: {why}"[: limits.ERROR_MESSAGE_LENGTH])


def _by_key(tables: dict[str, _Table], systems: Collection[str]) -> dict[PriorsKey, _Table]:
    return {
        PriorsKey.parse(key): {name: value for name, value in table.items() if name in systems}
        for key, table in tables.items()
    }


def _table_for(pair: Pair, domain: str | None, tables: dict[PriorsKey, _Table]) -> _Table:
    """A domain that has no table of its own takes its pair's."""
    if not tables:
        return {}
    return tables.get(PriorsKey(pair, domain)) or tables.get(PriorsKey(pair), {})
