rule calibration:
    """Rebuild, from simulation alone, the numbers that `wicnn diagnose` ships in its calibration.json."""
    output:
        f"{RESULTS}/calibration.json",
    log:
        f"{LOGS}/calibration.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
    params:
        command=command("calibration"),
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"
