rule shard:
    """Do some of a stage's tasks, in a study with `jobs: N`. The stage's own rule gathers them."""
    input:
        records=lambda wildcards: earlier_records(job(wildcards.stage, wildcards)),
    output:
        results="results/{study}/{stage}/.draft/{fingerprint}-{shard}-of-{shards}",
    log:
        "results/{study}/{stage}/shard-{fingerprint}-{shard}-of-{shards}.log",
    priority: 1
    resources:
        mem_mb=memory(4000),
        runtime=120,
    run:
        runner.run(log[0], shards=int(wildcards.shards), shard=int(wildcards.shard))


rule method_file:
    """Let any rule ask for a file that the config names, such as ga-bp.predictions.parquet.

    A rule's outputs cannot depend on its study, so the stage writes the file and this rule finds it.
    """
    input:
        record="results/{study}/{stage}/record.json",
    output:
        file=update("results/{study}/{stage}/{file}"),
    log:
        "results/{study}/{stage}/.{file}.log",
    wildcard_constraints:
        stage="|".join([*STAGES, "figures"]),
        file=r"(?!record\.json|scores\.csv|[^/]*\.log$)[a-z0-9][^/]*",
    localrule: True
    run:
        require_written(output.file)


ruleorder: prepare > method_file
ruleorder: model > method_file
ruleorder: figure > method_file
