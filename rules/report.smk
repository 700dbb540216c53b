rule report:
    input:
        SUMMARIES,
    output:
        REPORT,
    shell:
        "touch {output:q}"
