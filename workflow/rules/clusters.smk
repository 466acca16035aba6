rule clusters:
    """Cluster the rows, and select features for clustering."""
    input:
        dataset=dataset("clusters"),
        records=records("clusters"),
        shards=shards("clusters"),
    output:
        scores=update("results/{study}/clusters/scores.csv"),
        record=update("results/{study}/clusters/record.json"),
    log:
        "results/{study}/clusters/stage.log",
    priority: 1
    threads: threads_for("clusters")
    resources:
        mem_mb=memory(2000),
        runtime=120,
    run:
        runner.run(log[0], threads, shards=len(input.shards) or 1)
