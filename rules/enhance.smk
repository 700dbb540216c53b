rule enhance:
    """Tune stochastic resonance, or its control, on the training parts."""
    input:
        needs("enhance"),
    output:
        grid.done("enhance/{key}"),
    log:
        f"{LOGS}/enhance/{{key}}.log",
    priority: 2
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory("enhance"),
    params:
        command=command("enhance/{key}"),
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"
