rule train:
    """Train one method on one split with one seed."""
    input:
        needs("train"),
    output:
        grid.done("train/{key}"),
    log:
        f"{LOGS}/train/{{key}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory("train"),
        gpu_jobs=gpu_share("train"),
    params:
        command=command("train/{key}", gpu=GPU),
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"


rule score:
    """Score one trained model on each of its evaluations."""
    input:
        needs("score"),
    output:
        grid.done("score/{key}"),
    log:
        f"{LOGS}/score/{{key}}.log",
    priority: 1
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory("score"),
        gpu_jobs=gpu_share("score"),
    params:
        command=command("score/{key}", gpu=GPU),
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"


rule shard:
    """Train and score several splits in one process, where an experiment has very many."""
    input:
        needs("shard"),
    output:
        grid.done("shard/{key}"),
    log:
        f"{LOGS}/shard/{{key}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory("shard"),
        gpu_jobs=gpu_share("shard"),
    params:
        command=command("shard/{key}", gpu=GPU),
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"
