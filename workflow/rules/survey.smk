# These studies have no table.


rule objectives:
    """Compare Pareto, weighted and lexicographic search on test problems."""
    input:
        records=records("objectives"),
        shards=shards("objectives"),
    output:
        scores=update("results/{study}/objectives/scores.csv"),
        record=update("results/{study}/objectives/record.json"),
    log:
        "results/{study}/objectives/stage.log",
    resources:
        mem_mb=2000,
        runtime=120,
    run:
        runner.run(log[0], threads, shards=len(input.shards) or 1)


rule control:
    """Tune a neural and a PID controller for a simulated plant."""
    input:
        records=records("control"),
        shards=shards("control"),
    output:
        scores=update("results/{study}/control/scores.csv"),
        record=update("results/{study}/control/record.json"),
    log:
        "results/{study}/control/stage.log",
    resources:
        mem_mb=2000,
        runtime=120,
    run:
        runner.run(log[0], threads, shards=len(input.shards) or 1)
