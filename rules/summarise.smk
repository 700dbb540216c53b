rule index:
    """List an experiment's runs up front, so that each can be published as it finishes."""
    output:
        f"{RESULTS}/{{experiment}}/index.json",
    log:
        f"{LOGS}/index/{{experiment}}.log",
    priority: 3
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
    params:
        digest=lambda wildcards: grid.tables_digest(wildcards.experiment),
        command=command("index/{experiment}"),
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"


rule summarise:
    """An experiment's scores, paired differences and split audit."""
    input:
        rules.index.output,
        lambda wildcards: grid.last_jobs(wildcards.experiment),
    output:
        [f"{RESULTS}/{{experiment}}/{table}.csv" for table in ("summary", "runs", "comparisons", "audit")],
    log:
        f"{LOGS}/summarise/{{experiment}}.log",
    priority: 3
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=2000,
    params:
        digest=lambda wildcards: grid.tables_digest(wildcards.experiment),
        command=command("summarise/{experiment}"),
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"
