rule rules:
    """Mine class rules and fuzzy rule sets on each split."""
    input:
        dataset=dataset("rules"),
        records=records("rules"),
        shards=shards("rules"),
    output:
        scores=update("results/{study}/rules/scores.csv"),
        record=update("results/{study}/rules/record.json"),
    log:
        "results/{study}/rules/stage.log",
    priority: 2
    threads: threads_for("rules")
    resources:
        mem_mb=memory(2000),
        runtime=120,
    run:
        runner.run(log[0], threads, shards=len(input.shards) or 1)
