"""The rows of a dataset whose paths say everything: `data/{label}/{bearing_id}_{rpm}.csv`."""

import re
import sys
from pathlib import Path

from wicnn.errors import InputError
from wicnn.recordings.manifest import Row, cell_text
from wicnn.recordings.names import fold
from wicnn.recordings.paths import locate
from wicnn.recordings.reading import list_recordings

_NUMERIC = ("rpm", "sample_rate_hz")


def match_pattern(pattern: str, base: Path) -> list[Row]:
    """`{name}` fills a column, `*` stands for anything within a name, and `**/` for any folders."""
    pattern = pattern.replace("\\", "/")
    fixed = pattern[: re.split(r"[{*]", pattern)[0].rfind("/") + 1]
    varying = pattern.removeprefix(fixed)
    columns = [fold(name) for name in re.findall(r"\{(.*?)\}", varying)]
    if "label" not in columns or not all(name.isidentifier() for name in columns):
        raise InputError(f"pattern {pattern!r} needs {{label}}, and a plain name in each pair of braces")
    shortest, longest = (_expression(varying, quantifier) for quantifier in ("+?", "+"))
    folder = locate(base, fixed)
    rows, left_out = [], []
    for path in list_recordings(folder, "**/*" if "**" in varying else "*/" * varying.count("/") + "*"):
        name = path.relative_to(folder).as_posix()
        match, other = shortest.fullmatch(name), longest.fullmatch(name)
        if match and other:
            cells = {column: cell_text(column, text.strip()) for column, text in match.groupdict().items()}
            ambiguous = f"{name} fits as {match.groupdict()} and as {other.groupdict()}; use a manifest"
            problem = ambiguous if match.groupdict() != other.groupdict() else ""
            rows.append(Row(f"pattern {pattern}", cells | {"file": fixed + name}, problem))
        elif fold(path.suffix) == fold(Path(varying).suffix):
            left_out.append(fixed + name)
    if not rows:
        hint = f"it passes over {left_out[0]}" if left_out else "it starts at the config file's folder"
        raise InputError(f"pattern {pattern!r} matches no recording under {folder}; {hint}")
    if left_out:
        print(
            f"pattern {pattern!r} leaves out {len(left_out)} file(s), such as {left_out[0]}", file=sys.stderr
        )
    return rows


def _expression(pattern: str, quantifier: str) -> re.Pattern[str]:
    parts, seen = [], set()
    for part in re.split(r"(\{.*?\}|\*\*/|\*)", pattern):
        if part.startswith("{") and part.endswith("}"):
            name = fold(part[1:-1])
            # A number is taken whole, so that `{label}{rpm}` cannot split its digits.
            value = r"(?<!\d)\d+(?:[.,]\d+)?k?(?!\d)" if name in _NUMERIC else f"[^/]{quantifier}"
            parts.append(f"(?P={name})" if name in seen else f"(?P<{name}>{value})")
            seen.add(name)
        else:
            parts.append({"**/": "(?:.*/)?", "*": "[^/]*"}.get(part, re.escape(part)))
    return re.compile("".join(parts), re.IGNORECASE)
