# Long stages, and those that others wait for, have a higher priority.


rule model:
    """Score the default model on each split, then fit it on all rows and explain it."""
    input:
        dataset=dataset("model"),
        records=records("model"),
        shards=shards("model"),
    output:
        predictions=update("results/{study}/model/default.predictions.parquet"),
        importance=update("results/{study}/model/default.importance.parquet"),
        responses=update("results/{study}/model/default.responses.parquet"),
        scores=update("results/{study}/model/scores.csv"),
        record=update("results/{study}/model/record.json"),
    log:
        "results/{study}/model/stage.log",
    priority: 6
    threads: threads_for("model", least_fraction=0.5)
    resources:
        mem_mb=memory(4000),
        runtime=120,
    run:
        runner.run(log[0], threads, shards=len(input.shards) or 1)


rule baseline:
    """Score the usual models, and the networks that train from random weights."""
    input:
        dataset=dataset("baseline"),
        records=records("baseline"),
        shards=shards("baseline"),
    output:
        scores=update("results/{study}/baseline/scores.csv"),
        record=update("results/{study}/baseline/record.json"),
    log:
        "results/{study}/baseline/stage.log",
    priority: 4
    threads: threads_for("baseline")
    resources:
        mem_mb=memory(4000),
        runtime=120,
    run:
        runner.run(log[0], threads, shards=len(input.shards) or 1)


rule initialize:
    """Evolve starting weights by GA or PSO: METHOD.starts.npz."""
    input:
        dataset=dataset("initialize"),
        records=records("initialize"),
        shards=shards("initialize"),
    output:
        scores=update("results/{study}/initialize/scores.csv"),
        record=update("results/{study}/initialize/record.json"),
    log:
        "results/{study}/initialize/stage.log",
    priority: 5
    threads: threads_for("initialize")
    resources:
        mem_mb=memory(2000),
        runtime=120,
    run:
        runner.run(log[0], threads, shards=len(input.shards) or 1)


rule finetune:
    """Train from the evolved weights, and from random ones with equal work."""
    input:
        dataset=dataset("finetune"),
        records=records("finetune"),
        shards=shards("finetune"),
    output:
        scores=update("results/{study}/finetune/scores.csv"),
        record=update("results/{study}/finetune/record.json"),
    log:
        "results/{study}/finetune/stage.log",
    priority: 3
    threads: threads_for("finetune")
    resources:
        mem_mb=memory(4000),
        runtime=120,
    run:
        runner.run(log[0], threads, shards=len(input.shards) or 1)


rule structure:
    """Search for a network's size and shape."""
    input:
        dataset=dataset("structure"),
        records=records("structure"),
        shards=shards("structure"),
    output:
        scores=update("results/{study}/structure/scores.csv"),
        record=update("results/{study}/structure/record.json"),
    log:
        "results/{study}/structure/stage.log",
    priority: 3
    threads: threads_for("structure")
    resources:
        mem_mb=memory(4000),
        runtime=120,
    run:
        runner.run(log[0], threads, shards=len(input.shards) or 1)
