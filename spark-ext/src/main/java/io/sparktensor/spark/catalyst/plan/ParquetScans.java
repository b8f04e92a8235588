package io.sparktensor.spark.catalyst.plan;

import io.sparktensor.kernels.plan.RecentlyUsed;
import io.sparktensor.spark.catalyst.expression.TensorCall;
import io.sparktensor.spark.catalyst.interop.Scala;
import io.sparktensor.spark.column.TensorSchema;
import java.io.IOException;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.parquet.HadoopReadOptions;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.util.CaseInsensitiveMap$;
import org.apache.spark.sql.execution.datasources.FileStatusWithMetadata;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import scala.runtime.AbstractPartialFunction;

/**
 * Fits the batches of Spark's own Parquet reader, which counts rows, to the width of a table that
 * holds tensors or is read for tensor functions. No one count suits a session: rows of 50 MB need
 * 1, which makes a narrow scan ten times slower.
 */
final class ParquetScans extends AbstractPartialFunction<LogicalPlan, LogicalPlan> {
  private static final String BATCH_ROWS = "spark.sql.parquet.columnarReaderBatchSize";
  private static final String OFF_HEAP = "spark.sql.columnVector.offheap.enabled";

  /** Small, to leave room for rows that are much wider than the average that a footer gives. */
  private static final long BATCH_BYTES = 4 << 20;

  /** A task holds about six copies' worth of a row. Its batch, off the heap, is two of them. */
  private static final long OFF_HEAP_ROW_BYTES = 16 << 20;

  private static final int SAMPLED_FILES = 4;

  /** By a file's path, length and time. The optimiser runs this rule several times a query. */
  private static final Map<List<Object>, Long> ROW_BYTES =
      Collections.synchronizedMap(new RecentlyUsed<>(1024));

  private final LogicalPlan query;

  private ParquetScans(LogicalPlan query) {
    this.query = query;
  }

  static LogicalPlan fitted(LogicalPlan query) {
    boolean chosenByUser = SQLConf.get().contains(BATCH_ROWS);
    return chosenByUser ? query : query.transformUpWithSubqueries(new ParquetScans(query));
  }

  @Override
  public boolean isDefinedAt(LogicalPlan node) {
    return node instanceof LogicalRelation scan
        && scan.relation() instanceof HadoopFsRelation table
        // Table formats extend this class, and listing their files can take a job.
        && table.fileFormat().getClass() == ParquetFileFormat.class
        && !table.options().contains(BATCH_ROWS)
        && (table.dataSchema().existsRecursively(ParquetScans::holdsBytes) || callsTensors());
  }

  @Override
  public LogicalPlan apply(LogicalPlan scan) {
    HadoopFsRelation table = (HadoopFsRelation) ((LogicalRelation) scan).relation();
    long rowBytes = rowBytes(table);
    long rows = Math.max(1, BATCH_BYTES / Math.max(1, rowBytes));
    if (rows >= SQLConf.get().parquetVectorizedReaderBatchSize()) {
      return scan;
    }
    HadoopFsRelation fitted = withBatches(table, rows, rowBytes >= OFF_HEAP_ROW_BYTES);
    // The scan's other fields differ between Spark's versions.
    return scan.makeCopy(
        IntStream.range(0, scan.productArity())
            .mapToObj(scan::productElement)
            .map(field -> field instanceof HadoopFsRelation ? fitted : field)
            .toArray());
  }

  private static boolean holdsBytes(DataType type) {
    return TensorSchema.isPartOfTensor(type)
        && List.of(((StructType) type).fieldNames()).contains(TensorSchema.DATA);
  }

  private boolean callsTensors() {
    return query.exists(node -> TensorRule.holds(node, TensorCall.class));
  }

  /** The widest average row of any row group in the table's largest files. */
  private static long rowBytes(HadoopFsRelation table) {
    return Scala.list(table.location().listFiles(Scala.seq(List.of()), Scala.seq(List.of())))
        .stream()
        .flatMap(folder -> Scala.list(folder.files()).stream())
        .map(FileStatusWithMetadata::fileStatus)
        .sorted(Comparator.comparingLong(FileStatus::getLen).reversed())
        .limit(SAMPLED_FILES)
        .mapToLong(file -> rowBytes(table, file))
        .max()
        .orElse(0);
  }

  private static long rowBytes(HadoopFsRelation table, FileStatus file) {
    List<Object> key = List.of(file.getPath(), file.getLen(), file.getModificationTime());
    Long known = ROW_BYTES.get(key);
    if (known != null) {
      return known;
    }
    Configuration conf =
        table.sparkSession().sessionState().newHadoopConfWithOptions(table.options());
    try (ParquetFileReader reader =
        ParquetFileReader.open(
            HadoopInputFile.fromStatus(file, conf),
            HadoopReadOptions.builder(conf, file.getPath()).build())) {
      long bytes =
          reader.getRowGroups().stream()
              .mapToLong(group -> group.getTotalByteSize() / Math.max(1, group.getRowCount()))
              .max()
              .orElse(0);
      ROW_BYTES.put(key, bytes);
      return bytes;
    } catch (IOException | RuntimeException e) {
      return 0; // the scan itself reports the file, or skips it if the user said so
    }
  }

  /** The reader takes its settings from the relation's session, and from nowhere else. */
  private static HadoopFsRelation withBatches(HadoopFsRelation table, long rows, boolean offHeap) {
    SparkSession session = table.sparkSession().newSession();
    SQLConf conf = session.sessionState().conf();
    conf.clear();
    Scala.javaMap(table.sparkSession().sessionState().conf().getAllConfs())
        .forEach(conf::setConfString);
    conf.setConfString(BATCH_ROWS, String.valueOf(rows));
    if (offHeap && !conf.contains(OFF_HEAP)) {
      conf.setConfString(OFF_HEAP, "true");
    }
    // Relations are compared without their sessions, and Spark drops a change that compares equal.
    Map<String, String> options = new HashMap<>(Scala.javaMap(table.options()));
    options.put(BATCH_ROWS, String.valueOf(rows));
    return table.copy(
        table.location(),
        table.partitionSchema(),
        table.dataSchema(),
        table.bucketSpec(),
        table.fileFormat(),
        CaseInsensitiveMap$.MODULE$.apply(Scala.map(options)),
        session);
  }
}
