"""One module per file format, each with `read(path, ...) -> Contents`, imported only when needed."""
