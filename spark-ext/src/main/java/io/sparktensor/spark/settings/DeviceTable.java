package io.sparktensor.spark.settings;

import io.sparktensor.spark.shim.Scala;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.SparkContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.storage.BlockManagerId;
import scala.Tuple2;
import scala.reflect.ClassTag$;

/** Asks each executor for its devices, with a task that prefers to run there. */
public final class DeviceTable {
  private DeviceTable() {}

  /** Nothing runs until the rows are asked for. */
  public static Dataset<Row> of(SparkSession session, TaskSettings settings) {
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
