package io.sparktensor.spark.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.spark.exec.TensorExec;
import io.sparktensor.spark.shim.Scala;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;

/**
 * Looks into a query's physical plan. Metrics belong to the very {@code Dataset} that was
 * collected: {@code count()}, {@code first()} and writes run a plan of their own.
 */
public final class Plans {
  private Plans() {}

  /** Every operator from the root down, through adaptive stages but not into subqueries. */
  public static List<SparkPlan> nodes(Dataset<?> query) {
    List<SparkPlan> nodes = new ArrayList<>();
    collect(query.queryExecution().executedPlan(), nodes);
    return nodes;
  }

  /** The operators of the class with this simple name, such as {@code ColumnarToRowExec}. */
  public static List<SparkPlan> nodes(Dataset<?> query, String className) {
    return nodes(query).stream().filter(node -> name(node).equals(className)).toList();
  }

  /** The name of an operator's class, or for ours the name that the plan gives it. */
  public static String name(SparkPlan node) {
    return node instanceof TensorExec ? node.nodeName() : node.getClass().getSimpleName();
  }

  /** The query's {@code TensorExec} operators, from the root down. */
  public static List<SparkPlan> tensorExecs(Dataset<?> query) {
    return nodes(query, "TensorExec");
  }

  /** One metric of one operator. */
  public static long metric(SparkPlan node, String key) {
    return node.longMetric(key).value();
  }

  /** A metric summed over the query's {@code TensorExec} operators, of which there must be one. */
  public static long metric(Dataset<?> query, String key) {
    List<SparkPlan> operators = tensorExecs(query);
    if (operators.isEmpty()) {
      throw new AssertionError("no TensorExec in\n" + query.queryExecution().executedPlan());
    }
    return operators.stream().mapToLong(node -> metric(node, key)).sum();
  }

  /** Asserts that the query has run batches, all of them on {@code opencl} or on {@code jvm}. */
  public static void assertRanOn(Dataset<?> query, String device) {
    long onJvm = metric(query, "jvmBatches");
    long onOpenCl = metric(query, "gpuBatches") + metric(query, "openClCpuBatches");
    boolean jvm = device.equals("jvm");
    assertThat(jvm ? onJvm : onOpenCl).as("batches on %s", device).isPositive();
    assertThat(jvm ? onOpenCl : onJvm).as("batches not on %s", device).isZero();
  }

  private static void collect(SparkPlan node, List<SparkPlan> nodes) {
    if (node instanceof AdaptiveSparkPlanExec adaptive) {
      collect(adaptive.executedPlan(), nodes);
    } else if (node instanceof QueryStageExec stage) {
      collect(stage.plan(), nodes);
    } else {
      nodes.add(node);
      Scala.list(node.children()).forEach(child -> collect(child, nodes));
    }
  }
}
