rule enhance:
    """Tune stochastic resonance, or its control, on the training parts."""
    input:
        needs("enhance"),
    output:
        grid.done("enhance/{key}"),
    log:
        f"{LOGS}/enhance/{{key}}.log",
    conda:
        ENVIRONMENT
    priority: 2
    threads: 1
    resources:
        mem_mb=memory("enhance"),
    shell:
        "{LAUNCH} enhance/{wildcards.key} 2>&1 | tee {log:q} >&2"
