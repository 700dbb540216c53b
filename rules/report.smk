rule report:
    """One self-contained HTML file for all experiments, and its figures for print."""
    input:
        SUMMARIES,
    output:
        REPORT,
    log:
        f"{LOGS}/report.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=4000,
    params:
        digest=grid.report_digest(),
        command=command("report"),
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"
