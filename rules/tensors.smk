rule tensors:
    """Encode the windows of one condition."""
    input:
        needs("tensors"),
    output:
        grid.done("tensors/{key}"),
    log:
        f"{LOGS}/tensors/{{key}}.log",
    conda:
        ENVIRONMENT
    priority: 2
    threads: 1
    resources:
        mem_mb=memory("tensors"),
    shell:
        "{LAUNCH} tensors/{wildcards.key} 2>&1 | tee {log:q} >&2"
