"""Lets a column's own name stand for it, whatever characters it has."""

from pyspark.sql import DataFrame


def quoted(df: DataFrame, name: str) -> str:
    """Quotes the name of one of `df`'s columns. Any other text stays a path, such as `a.field`."""
    is_column = name.lower() in (column.lower() for column in df.columns)
    return "`" + name.replace("`", "``") + "`" if is_column else name
