"""Follows the axes of the source's tensors through a DataFrame's plan.

It knows a short list of operators and functions. Anything else is in doubt.
"""

import re
from contextlib import suppress
from functools import reduce
from itertools import zip_longest

from pyspark.sql import DataFrame

from sparktensor import _versions

Axes = tuple[int | None, ...]
"""For each axis, the source's axis whose places it has, or None for a new one."""

# Marks the tensors of from_xarray in a plan.
LEAF = "from_xarray"

_PICKS_ROWS = """Filter Sort GlobalLimit LocalLimit Offset Sample Deduplicate SubqueryAlias View
    Repartition RepartitionByExpression RebalancePartitions ResolvedHint""".split()
_BROADCASTS = """add sub mul div mod floor_div pow atan2 hypot minimum maximum clip where eq ne lt
    le gt ge bitwise_and bitwise_or bitwise_xor left_shift right_shift""".split()
_KEEPS_FIRST = """tensor try_tensor item cast neg abs sign sqrt exp expm1 log log2 log10 log1p sin
    cos tan asin acos atan sinh cosh tanh erf sigmoid round floor ceil trunc isnan isinf isfinite
    nan_to_num isin bitwise_not bitwise_count normalize l2_normalize softmax cumsum gradient
    gaussian_blur sum_agg mean_agg min_agg max_agg count_agg var_agg std_agg""".split()
_REDUCES = "sum mean median min max prod any all var std l1_norm l2_norm logsumexp argmin argmax"


class _Doubt(Exception):
    pass


class History:
    """`doubt` names an operator that leaves no column certain, or is empty."""

    def __init__(self, df: DataFrame) -> None:
        plan = re.split(r"(?m)^== \w+ (?:Logical )?Plan ==$", _versions.explain(df))[2]
        lines = [line.lstrip(" :+-") for line in plan.strip().splitlines()[1:]]
        self.has_source = any(map(_is_source, lines))
        self.is_origin_computed = any(
            not re.fullmatch(r"\[?origin#\d+", value)
            for value in re.findall(r"(\S+) AS origin#", plan)
        )
        self.doubt = "" if _is_source(lines[-1]) else lines[-1].split()[0]
        output = _last_list(lines[-1])
        # The source's columns under all their later names, and what is computed from them.
        self._read = {each: each.rpartition("#")[0].replace(LEAF, "tensor") for each in output}
        self._computed: dict[str, str] = {}
        self.was_tiled = "origin" in self._read.values()
        for line in reversed(lines[:-1]):
            operator = re.split(r"\W", line)[0]
            if operator in ("Project", "Aggregate"):
                output = [self._define(each) for each in _last_list(line)]
            elif operator not in _PICKS_ROWS:
                self.doubt = operator or "the plan"
        if len(output) != len(df.columns):
            self.doubt = self.doubt or "a long list of columns"
        self._output = dict(zip(df.columns, output))
        for column in ("path", "name"):
            if column in df.columns and self.read_as(column) != column:
                self.doubt = self.doubt or f"a new column {column}"

    def _define(self, item: str) -> str:
        value, *alias = _split(item, " AS ")
        name = " AS ".join(alias) or value
        if value in self._read:
            self._read[name] = self._read[value]
        elif alias:
            self._computed[name] = value
        return name

    def read_as(self, column: str) -> str | None:
        """Returns the source's column that this one is, unchanged."""
        return None if self.doubt else self._read.get(self._output.get(column, ""))

    def axes(self, column: str, source: Axes) -> Axes | None:
        """Returns a column's axes if the source's tensors have these, or None if in doubt."""
        if self.doubt:
            return None
        known = {
            name: source if read == "tensor" else ()
            for name, read in self._read.items()
            if read in ("tensor", "index")
        }
        for name, text in self._computed.items():
            with suppress(_Doubt, LookupError, ValueError, RecursionError):
                known[name] = _follow(text, known)
        return known.get(self._output[column])


def _follow(text: str, known: dict[str, Axes]) -> Axes:
    if text in known:
        return known[text]
    if re.fullmatch(r"-?([\d.]+(E-?\d+)?|NaN|Infinity)|true|false|null", text):
        return ()
    call = re.fullmatch(r"(?:tensor_)?(\w+)\((.*)\)", text)
    if not call:
        raise _Doubt
    name, arguments = call[1], _split(call[2], ", ")
    if name == "array":
        if any(each is not None for part in arguments for each in _follow(part, known)):
            raise _Doubt
        return (None, *_follow(arguments[0], known))
    if name == "cast" and not text.startswith("tensor_"):
        return _follow(_split(call[2], " as ")[0], known)
    if not text.startswith(("tensor", "try_tensor")):
        raise _Doubt
    if name == "from_bytes" and "#" not in text:
        return (None,) * len(_integers(arguments[2]))
    if name == "let":
        step = {f"tensor_ref({arguments[0]})": _follow(arguments[1], known)}
        return _follow(arguments[2], known | step)
    if name in _BROADCASTS:
        return reduce(_broadcast, (_follow(each, known) for each in arguments))
    first = _follow(arguments[0], known)
    if name in _KEEPS_FIRST:
        return first
    if name in _REDUCES.split():
        keeps = ["false", "true"].index(_argument(arguments, 2, "keepdims") or "false")
        return _reduce(first, _argument(arguments, 1, "axes", "axis"), bool(keeps))
    if name == "quantile":
        rest = _reduce(first, _argument(arguments, 2, "axes"), False)
        return (None,) * len(_follow(arguments[1], known)) + rest
    if name == "transpose":
        order = _argument(arguments, 1, "axes")
        return tuple(first[at] for at in _integers(order)) if order else first[::-1]
    if name == "matmul":
        second = _follow(arguments[1], known)
        return _broadcast(first[:-2], second[:-2]) + first[-2:-1] + second[1:][-1:]
    raise _Doubt


def _broadcast(a: Axes, b: Axes) -> Axes:
    met = [set(pair) - {None} for pair in zip_longest(a[::-1], b[::-1])][::-1]
    axes = [axis for each in met for axis in each]
    if any(len(each) > 1 for each in met) or len(set(axes)) < len(axes):
        raise _Doubt
    return tuple(next(iter(each), None) for each in met)


def _reduce(axes: Axes, which: str | None, keeps: bool) -> Axes:
    places = range(len(axes))
    gone = {places[at] for at in _integers(which)} if which else places
    return tuple(None if at in gone else axes[at] for at in places if keeps or at not in gone)


def _argument(arguments: list[str], position: int, *names: str) -> str | None:
    for at, argument in enumerate(arguments):
        name, _, value = argument.rpartition(" => ")
        if name in names or (not name and at == position):
            return value
    return None


def _integers(text: str) -> list[int]:
    return [int(each) for each in _split(re.sub(r"^array\((.*)\)$", r"\1", text), ", ") if each]


def _is_source(line: str) -> bool:
    return bool(re.match(rf"Relation.*\] +tensor\b|(LocalRelation|LogicalRDD) .*\b{LEAF}#", line))


def _last_list(line: str) -> list[str]:
    """Returns the columns that an operator gives."""
    lists = [each for each in _split(line.replace("[", " [", 1), " ") if each.startswith("[")]
    return [each.strip() for each in _split(lists[-1].rstrip(",")[1:-1], ",")] if lists else []


def _split(text: str, separator: str) -> list[str]:
    """Splits outside brackets."""
    parts, depth = [""], 0
    for at, piece in enumerate(text.split(separator)):
        if at and not depth:
            parts.append(piece)
        else:
            parts[-1] += (separator if at else "") + piece
        depth += sum(map(piece.count, "([")) - sum(map(piece.count, ")]"))
    return parts
