package io.sparktensor.spark.widerows;

import io.sparktensor.spark.expression.DeclaredAggregate;
import io.sparktensor.spark.expression.DeclaredCall;
import io.sparktensor.spark.expression.Expressions;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.shim.Relations;
import io.sparktensor.spark.shim.Scala;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.util.CaseInsensitiveMap$;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/**
 * Fits the batches of Spark's own Parquet reader, which counts rows, to the width of the columns
 * that it reads, if they hold tensors or are read for tensor functions. No one count suits a
 * session: rows of 50 MB need 1, which makes a narrow scan ten times slower.
 */
final class FitParquetScans {
  private static final String BATCH_ROWS = "spark.sql.parquet.columnarReaderBatchSize";
  private static final String OFF_HEAP = "spark.sql.columnVector.offheap.enabled";
  private static final String FITTED = "spark.tensor.internal.batchRows";

  /** Small, to leave room for rows that are much wider than the average that a footer gives. */
  private static final long BATCH_BYTES = 4 << 20;

  /** A task holds about six copies' worth of a row. Its batch, off the heap, is two of them. */
  private static final long OFF_HEAP_ROW_BYTES = 16 << 20;

  private FitParquetScans() {}

  /** Leaves the subqueries to calls of their own. */
  static LogicalPlan fitted(LogicalPlan query) {
    return fitted(query, query);
  }

  private static LogicalPlan fitted(LogicalPlan top, LogicalPlan query) {
    // The optimiser leaves a scan under at most a projection and a filter of its own.
    LogicalPlan below = top instanceof Project project ? project.child() : top;
    if (!((below instanceof Filter filter ? filter.child() : below)
        instanceof LogicalRelation scan)) {
      return top.mapChildren(child -> fitted(child, query));
    }
    if (!(scan.relation() instanceof HadoopFsRelation table)
        // Table formats extend this class, and listing their files can take a job.
        || table.fileFormat().getClass() != ParquetFileFormat.class
        || table.options().contains(FITTED)) {
      return top;
    }

    StructType columns = columnsRead(top, below, scan);
    if (!columns.existsRecursively(FitParquetScans::holdsBytes)
        && !(columns.existsRecursively(FitParquetScans::canBeWide) && callsTensors(query))) {
      return top;
    }
    List<Expression> conditions =
        below instanceof Filter filter
            ? Expressions.onPartitions(Expressions.terms(filter.condition()), scan, table).stream()
                .filter(FitParquetScans::isKnownNow)
                .toList()
            : List.of();
    long rowBytes = ParquetWidths.rowBytes(table, columns, conditions);
    long most = SQLConf.get().parquetVectorizedReaderBatchSize();
    long rows = Math.min(most, Math.max(1, BATCH_BYTES / Math.max(1, rowBytes)));
    boolean offHeap = rowBytes >= OFF_HEAP_ROW_BYTES;
    return rows == most && !offHeap
        ? top
        : Relations.withTable(top, withBatches(table, rows, offHeap));
  }

  private static StructType columnsRead(LogicalPlan top, LogicalPlan below, LogicalPlan scan) {
    StructType columns = new StructType();
    for (Attribute column : Scala.list(scan.output())) {
      if (!(top instanceof Project)
          || top.references().contains(column)
          || (below instanceof Filter && below.references().contains(column))) {
        columns = columns.add(column.name(), column.dataType());
      }
    }
    return columns;
  }

  private static boolean isKnownNow(Expression term) {
    return term.deterministic()
        && term.references().nonEmpty()
        && !term.exists(part -> part instanceof SubqueryExpression);
  }

  private static boolean holdsBytes(DataType type) {
    return (TensorSchema.isPartOfTensor(type) || TensorSchema.isReadable(type))
        && List.of(((StructType) type).fieldNames()).contains(TensorSchema.DATA);
  }

  private static boolean canBeWide(DataType type) {
    return type instanceof BinaryType || type instanceof ArrayType;
  }

  private static boolean callsTensors(LogicalPlan plan) {
    return plan.exists(
        node ->
            Expressions.holds(node, DeclaredCall.class)
                || Expressions.holds(node, DeclaredAggregate.class));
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
    options.put(FITTED, String.valueOf(rows));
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
