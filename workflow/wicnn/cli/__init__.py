"""The `wicnn` command. Each module imports its work lazily, so that `--help` is instant."""
