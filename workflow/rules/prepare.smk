rule prepare:
    """Read the table, give its columns their roles, and split its rows."""
    input:
        table=tables,
    output:
        dataset=update("results/{study}/prepare/dataset.parquet"),
        roles=update("results/{study}/prepare/dataset.json"),
        groups=update("results/{study}/prepare/groups.npz"),
        splits=update("results/{study}/prepare/splits.npz"),
        record=update("results/{study}/prepare/record.json"),
    log:
        "results/{study}/prepare/stage.log",
    priority: 9
    resources:
        mem_mb=memory(2000),
        runtime=20,
    run:
        runner.run(log[0])
