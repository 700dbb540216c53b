rule windows:
    """Search the window length on the training parts."""
    input:
        needs("windows"),
    output:
        grid.done("windows/{key}"),
    log:
        f"{LOGS}/windows/{{key}}.log",
    conda:
        ENVIRONMENT
    priority: 2
    threads: 1
    resources:
        mem_mb=memory("windows"),
    shell:
        "{LAUNCH} windows/{wildcards.key} 2>&1 | tee {log:q} >&2"
