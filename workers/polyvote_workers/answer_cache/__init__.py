"""Each system's past answers, in front of its engine, so that none is paid for twice."""
