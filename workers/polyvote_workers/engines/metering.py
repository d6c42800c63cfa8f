"""Meter an engine that runs in this process. Each input that it decodes counts as one call."""

from collections.abc import Iterator, Sequence

from polyvote_schemas.messages import Failure
from polyvote_workers.engines.drafts import Draft
from polyvote_workers.engines.staged import BatchPart, Input, Outputs, StagedEngine
from polyvote_workers.usage.meter import Meter, estimated_tokens

# A batch is paid for as a whole, so it must be small for the cap to stop it in time.
_INPUTS_AT_ONCE_UNDER_A_BUDGET = 1


def metered_parts(
    engine: StagedEngine, meter: Meter, inputs: Sequence[Input]
) -> Iterator[BatchPart]:
    step = _INPUTS_AT_ONCE_UNDER_A_BUDGET if meter.has_budget else len(inputs)
    for start in range(0, len(inputs), step):
        batch = list(inputs[start : start + step])
        yield batch, _metered(engine, meter, batch)


def _metered(engine: StagedEngine, meter: Meter, batch: list[Input]) -> Outputs:
    texts = ["".join(each.content) for each in batch]
    call = meter.begin(sum(map(len, texts)), calls=len(batch))
    if isinstance(call, Failure):
        return Outputs([call] * len(batch))
    outputs = Outputs([])
    try:
        outputs = engine.decode(batch)
    finally:
        written = "".join(each.text for each in outputs.each if isinstance(each, Draft))
        input_tokens = outputs.source_tokens or estimated_tokens("".join(texts))
        meter.end(call, input_tokens, outputs.target_tokens or estimated_tokens(written))
    return outputs
