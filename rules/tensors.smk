rule tensors:
    """Encode the windows of one condition."""
    input:
        needs("tensors"),
    output:
        grid.done("tensors/{key}"),
    log:
        f"{LOGS}/tensors/{{key}}.log",
    priority: 2
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory("tensors"),
    params:
        command=command("tensors/{key}"),
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"
