from polyvote import Request


def test_a_new_task_on_any_partition_starts_from_the_pool_after_a_crash(pipeline, recordings):
    recordings.rewrite(policy="voting-2-audit", share=True)
    agent, _ = pipeline.start_parts()
    texts = recordings.sources
    pipeline.results_of([("first", Request(text, "en", "de", scope="a")) for text in texts[:40]])
    agent.kill()
    pipeline.start("agent").wait_until_ready()

    chats = pipeline.results_of(
        [(f"chat-{n}", Request(texts[50 + n], "en", "de", scope="a")) for n in range(12)]
    )
    [stranger] = pipeline.results_of([("stranger", Request(texts[0], "en", "de", scope="b"))])
    assert len({result["receipt"].split(":")[0] for result in chats}) > 1
    assert max(len(result["candidates"]) for result in chats) < 5
    assert len(stranger["candidates"]) == 5
    assert all(0 < result["quality"] <= 1 for result in chats)
