rule windows:
    """Search the window length on the training parts."""
    input:
        needs("windows"),
    output:
        grid.done("windows/{key}"),
    log:
        f"{LOGS}/windows/{{key}}.log",
    priority: 2
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory("windows"),
    params:
        command=command("windows/{key}"),
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"
