package io.sparktensor.spark.expression;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;

/**
 * The arguments of each row that a {@link StackAggregate} has seen. It cannot be nested there:
 * Scala's reflection, which prints plans as JSON, would fail on that.
 */
public final class StackBuffer {
  final List<UnsafeRow> rows = new ArrayList<>();
  long bytes;
}
