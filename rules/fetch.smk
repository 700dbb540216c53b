rule fetch:
    """Download, decode and check the recordings of one condition."""
    input:
        needs("fetch"),
    output:
        grid.done("fetch/{key}"),
    log:
        f"{LOGS}/fetch/{{key}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory("fetch"),
    params:
        command=command("fetch/{key}"),
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"
