package io.sparktensor.spark.exec;

import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.batch.ObjectColumn;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.spark.expression.FormulaBuilder;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.AccumulatorV2;
import org.apache.spark.util.CollectionAccumulator;
import org.slf4j.LoggerFactory;

/**
 * Warns, once for a session, that all rows of a batch got the same draw. Nobody reads an executor's
 * log, so tasks add the function's name to their plain copy of this accumulator, and the driver
 * warns when that comes back.
 */
final class SameKeyWarning extends CollectionAccumulator<String> {
  private static final long serialVersionUID = 1L;

  private static final Set<SparkSession> WARNED =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  private final transient SparkSession session;

  SameKeyWarning(SparkSession session) {
    this.session = session;
  }

  /** Where keys differ, this as a rule looks at two rows. */
  static boolean isDue(FormulaBuilder.Draw draw, Batch batch) {
    return batch.rows() > 1 && draw.sources().stream().allMatch(each -> isOneValue(each, batch));
  }

  private static boolean isOneValue(Formula source, Batch batch) {
    if (!(source instanceof Formula.NumberInput input)) {
      return source instanceof Formula.NumberLiteral;
    }
    List<?> values = ((ObjectColumn) batch.columns().get(input.ordinal())).values();
    Object first = values.get(0);
    return first != null && values.stream().allMatch(first::equals);
  }

  @Override
  public void merge(AccumulatorV2<String, List<String>> task) {
    if (!task.isZero() && WARNED.add(session)) {
      LoggerFactory.getLogger(SameKeyWarning.class)
          .warn(
              "{}: all rows of a batch have the same key, so they get the same draw. Unless that is meant, give each row a key of its own. For files, use concat(path, ':', index), since every picture's index is 0.",
              task.value().get(0));
    }
  }
}
