"""The command behind each Snakemake rule. None needs Snakemake or MLflow."""
