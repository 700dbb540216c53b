"""MLflow publishing and queries, tables, figures and the report."""
