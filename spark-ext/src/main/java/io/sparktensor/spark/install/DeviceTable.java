package io.sparktensor.spark.install;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.expression.AnalysisErrors;
import io.sparktensor.spark.settings.TaskSettings;
import io.sparktensor.spark.shim.Release;
import io.sparktensor.spark.shim.Scala;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.SparkContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.analysis.TableFunctionRegistry;
import org.apache.spark.sql.catalyst.expressions.ExpressionInfo;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.storage.BlockManagerId;
import scala.Tuple2;
import scala.reflect.ClassTag$;

/**
 * The table function {@code tensor_devices()}. It asks each executor, with a task that prefers to
 * run there.
 */
final class DeviceTable {
  private static final String NAME = "tensor_devices";

  private DeviceTable() {}

  static void addTo(TableFunctionRegistry registry) {
    FunctionIdentifier name = Release.functionName(NAME);
    if (!registry.functionExists(name)) {
      String usage =
          NAME + "() - Lists each executor's devices, and says which one it uses and why.";
      ExpressionInfo help =
          new ExpressionInfo(
              DeviceTable.class.getName(), null, NAME, usage, "", "", "", "", "", "", "");
      registry.registerFunction(name, help, arguments -> plan(arguments.size()));
    }
  }

  private static LogicalPlan plan(int arguments) {
    if (arguments > 0) {
      throw AnalysisErrors.raise(
          new TensorException("it takes no arguments, but got " + arguments).in(NAME));
    }
    SparkSession session = SparkSession.active();
    return of(session, Installation.settings(session)).queryExecution().analyzed();
  }

  /** Nothing runs until the rows are asked for. */
  private static Dataset<Row> of(SparkSession session, TaskSettings settings) {
    return session
        .createDataFrame(
            tasks(session.sparkContext()).toJavaRDD().flatMap(meant -> rows(meant, settings)),
            DeviceRows.SCHEMA)
        .distinct()
        .orderBy("host", "executor", "kind", "pci_address", "device");
  }

  /** Each task holds the id and the host of the executor that it is meant for. */
  @SuppressWarnings({"unchecked", "rawtypes"}) // the kind of Seq differs between Scala versions
  private static RDD<String[]> tasks(SparkContext spark) {
    List tasks = new ArrayList<>();
    for (BlockManagerId executor :
        Scala.javaMap(spark.env().blockManager().master().getMemoryStatus()).keySet()) {
      if (!executor.isDriver()) {
        String place = "executor_" + executor.host() + "_" + executor.executorId();
        tasks.add(
            new Tuple2<>(
                new String[] {executor.executorId(), executor.host()}, Scala.seq(List.of(place))));
      }
    }
    if (tasks.isEmpty()) {
      // In local mode, or before the first executor has started, any will do.
      tasks.add(new Tuple2<>(new String[0], Scala.seq(List.of())));
    }
    return spark.makeRDD(Scala.seq(tasks), ClassTag$.MODULE$.apply(String[].class));
  }

  private static Iterator<Row> rows(String[] meant, TaskSettings settings) {
    DeviceRows here = new DeviceRows(settings);
    List<Row> rows = here.rows();
    if (meant.length > 0 && !meant[0].equals(here.executor())) {
      rows.add(DeviceRows.unreached(meant[0], meant[1]));
    }
    return rows.iterator();
  }
}
