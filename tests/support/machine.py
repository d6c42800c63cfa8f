"""Drive the state machine by hand, with systems that answer when and how a test says."""

from random import Random
from typing import get_args

import msgspec

from polyvote import Request
from polyvote_schemas.ecosystem import Ecosystem, PolicyName, RecordedJudge, RecordedSystem, Voting
from polyvote_schemas.work import Answer, digest_of
from polyvote_streams.tasks.dispatcher import Dispatcher
from polyvote_streams.tasks.intake import read_entry
from polyvote_streams.tasks.look_ahead import UNUSED_SHARE, LookAhead
from polyvote_streams.tasks.rules import Rules

JUDGE = "judge"


def rules_for(
    systems="abcde",
    pairs=("en:de",),
    priors=None,
    costs=None,
    references=None,
    kinds=None,
    has_judge=False,
    policy="voting-2-real",
    **voting,
):
    """`kinds` has, by name, the systems that are not plain recorded ones.

    The paper's committee of three is the easiest to drive by hand, so it is the default here.
    """
    systems = {
        name: RecordedSystem(
            pairs=tuple(pairs), source="", output="", cost=(costs or {}).get(name, 1)
        )
        for name in systems
    } | (kinds or {})
    judge = RecordedJudge(pairs=tuple(pairs), source="", output="")
    return Rules(
        Ecosystem(
            voting=Voting(policy=policy, **voting),
            systems=systems,
            judges={JUDGE: judge} if has_judge else {},
            priors=priors or {},
            reference_scores=references or {},
        )
    )


def random_voting(random):
    """Any policy, and the one with priors, costs and a judge most often."""
    return {
        "policy": random.choice([*get_args(PolicyName), *["voting-2-audit"] * 4]),
        "has_judge": random.random() < 0.5,
        "judgements": random.choice([None, 0.7]),
        "priors": random.choice([{}, {"en:de/law": {"e": 0.6, "a": 0.4}}, {"en:de": {"b": 0.5}}]),
        "costs": random.choice([{}, {"a": 2, "c": 9, "d": 3}]),
        "max_decodes": random.choice([3, 64, 64]),
    }


def random_fields(random):
    """Those of a request, with a domain or not, or of feedback."""
    text = random.choice(["one", "two", "a longer third text", ""])
    fields = {"text": text, "domain": random.choice([None, "law", "unheard of"])}
    if text and random.random() < 0.2:
        return fields | {"type": "feedback", "translation": translation("e", text)}
    return fields


def translation(system, text):
    random = Random(f"{system} {text}")
    return " ".join(random.choice([word, word, system]) for word in ["u", "v", "w", "x", "y", "z"])


def answer_to(system, job):
    if system != JUDGE:
        # Earlier turns change a translation, so a result shows whether it was given the same.
        earlier = "".join(turn.text + turn.translation for turn in job.brief.history)
        return Answer(job.offset, translation(system, job.text + earlier))
    scores = tuple(Random(text).random() for text in job.translations)
    return Answer(job.offset, "", scores=scores, digest=digest_of(job.translations))


def encoded(text, target="de", source="en", **fields):
    return msgspec.json.encode(Request(text, source, target, **fields))


class Machine:
    """One that is `paced` works only when the test says so."""

    def __init__(self, *systems, paced=False, unused_share=UNUSED_SHARE, embedded=False, **options):
        self.rules = rules_for(*systems, **options)
        self.look_ahead = LookAhead(self.rules, unused_share)
        self.dispatcher = Dispatcher(self.rules, look_ahead=self.look_ahead, is_embedded=embedded)
        self.paced = paced
        self.jobs = []
        self.marks = []
        self.withdrawn = []
        self.encoded_results = []
        self.clock = 0
        self._offset = 0

    @property
    def results(self):
        return [each.result for each in self.encoded_results]

    @property
    def asked(self):
        return [system for system, _ in self.jobs]

    def request(self, text="text", task="task", **fields):
        self.dispatcher.accept(task, read_entry(encoded(text, **fields), self._offset, self.clock))
        self._offset += 1
        self.collect()

    def answer(self, index=0, outcome=None, **marks):
        system, job = self.jobs.pop(index)
        if outcome is not None:
            marks["outcome"] = outcome
        self.dispatcher.answer(system, msgspec.structs.replace(answer_to(system, job), **marks))
        self.collect()
        return system

    def answer_all(self, outcomes=None):
        while self.jobs:
            self.answer(outcome=(outcomes or {}).get(self.asked[0]))

    def wait(self, seconds, *, busy="", idle=""):
        """Let time pass, with heartbeats from the systems named."""
        for _ in range(seconds + 1):
            for system in [*busy, *idle]:
                self.dispatcher.health.heard(system, busy=system in busy)
            self.dispatcher.tick(self.clock)
            self.dispatcher.pass_time(self.clock)
            self.collect()
            self.clock += 1
        self.clock -= 1

    def collect(self):
        if not self.paced:
            self.dispatcher.work()
        outbox = self.dispatcher.take_outbox()
        self.jobs += [(system, job) for system, jobs in outbox.jobs.items() for job in jobs]
        self.marks += outbox.marks.items()
        self.withdrawn += [(s, each) for s, offsets in outbox.withdrawn.items() for each in offsets]
        self.encoded_results += outbox.results_to_send()
