"""Reads from a DataFrame's plan whether its elements may have left their places."""

import re
from dataclasses import dataclass
from enum import IntEnum

from pyspark.sql import DataFrame

from sparktensor import _versions


class Change(IntEnum):
    """The most that may have happened to a tensor. Each includes those before it."""

    NONE = 0
    VALUES = 1
    REDUCED = 2
    MOVED = 3
    REORDERED = 4  # in a way that neither names nor lengths can show


# Any other function counts as MOVED.
_FUNCTIONS = {
    Change.VALUES: """
        let ref cast add sub mul div mod floor_div pow neg abs sign sqrt exp expm1 log log2 log10
        log1p sin cos tan asin acos atan atan2 sinh cosh tanh hypot erf sigmoid round floor ceil
        trunc isnan isinf isfinite nan_to_num minimum maximum clip where isin eq ne lt le gt ge
        bitwise_and bitwise_or bitwise_xor bitwise_not bitwise_count left_shift right_shift
        normalize l2_normalize softmax cumsum gradient gaussian_blur
        sum_agg mean_agg min_agg max_agg count_agg var_agg std_agg""",
    Change.REDUCED: """
        sum mean median min max prod any all var std l1_norm l2_norm logsumexp
        argmin argmax item""",
    Change.REORDERED: "flip random_flip roll sort argsort rotate affine",
}
_CHANGES = {name: change for change, names in _FUNCTIONS.items() for name in names.split()}

# A function of the user's, or a list of columns that Spark has cut short.
_UNSEEN = re.compile(r"EvalPython|InArrow|InPandas|UDF|SerializeFromObject|\d more fields")
_ONLY_PICKS_ROWS = re.compile(r"[\s:+-]*(Filter|Sort|RepartitionByExpression) ")


@dataclass(frozen=True)
class History:
    """`cause` names what made the `change`. `computed` has index or origin if not as read."""

    change: Change
    cause: str
    computed: frozenset[str]


def of(df: DataFrame) -> History:
    plans = re.split(r"(?m)^== \w+ (?:Logical )?Plan ==$", _versions.explain(df))
    analyzed, optimized = (
        "\n".join(line for line in plan.splitlines() if not _ONLY_PICKS_ROWS.match(line))
        for plan in plans[2:4]
    )
    found = [
        (_CHANGES.get(name, Change.MOVED), f"tensor_{name}")
        for name in re.findall(r"\btensor_(\w+)\(", analyzed)
    ]
    if _UNSEEN.search(analyzed + optimized):
        found.append((Change.MOVED, "a step that cannot be looked into"))
    computed = frozenset(
        column
        for value, column in re.findall(r"(?i)(\S+) AS (index|origin)#", analyzed)
        if not re.fullmatch(rf"\[?{column}#\d+L?", value)
    )
    if "origin" not in df.columns and re.search(r"\borigin#", analyzed):
        computed |= {"index", "origin"}  # The index counts tiles.
    return History(*max(found, default=(Change.NONE, "")), computed)
