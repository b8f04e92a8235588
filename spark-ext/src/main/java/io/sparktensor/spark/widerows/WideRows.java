package io.sparktensor.spark.widerows;

import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.settings.Settings;
import io.sparktensor.spark.shim.Scala;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkPlanner;
import org.apache.spark.sql.execution.window.WindowExec;
import org.apache.spark.sql.internal.SQLConf;

/** Fits Spark's own operators to rows that hold tensors, unless the session has turned that off. */
public final class WideRows {
  private WideRows() {}

  private static boolean isOn() {
    return Settings.FIT_WIDE_ROWS.read(SQLConf.get());
  }

  /**
   * Fits a query's Parquet scans, but not those of its subqueries, and the Parquet write that it
   * may be.
   */
  public static LogicalPlan fitParquet(LogicalPlan plan) {
    return isOn() ? FitParquetWrites.apply(FitParquetScans.fitted(plan)) : plan;
  }

  /** Returns the operators for a window over tensors, or none for Spark to plan it. */
  public static List<SparkPlan> planWindow(Window window) {
    if (!window.child().schema().existsRecursively(TensorSchema::isReadable) || !isOn()) {
      return List.of();
    }
    SparkPlanner planner = SparkSession.active().sessionState().planner();
    return Scala.list(planner.Window().apply(window)).stream()
        .map(planned -> planned instanceof WindowExec own ? WindowInputExec.below(own) : planned)
        .toList();
  }
}
