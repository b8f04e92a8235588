package io.sparktensor.spark.shim;

import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.spark.PartitionEvaluator;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.ConditionalExpression;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.aggregate.TypedImperativeAggregate;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.FileFormat;
import org.apache.spark.sql.execution.datasources.InMemoryFileIndex;
import org.apache.spark.sql.execution.datasources.NoopCache$;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.datasources.v2.FileScanBuilder;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.StructType;
import scala.Function1;
import scala.Option;
import scala.collection.Iterator;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Map;
import scala.collection.immutable.Seq;

/**
 * What to extend in place of Spark's types whose methods take a sequence. Under Scala 2.13 that is
 * an immutable one, and Java cannot name it in a way that suits both versions.
 */
public final class Bases {
  private Bases() {}

  public abstract static class ForExpression extends Expression {
    protected abstract Expression withChildren(Seq<Expression> children);

    @Override
    public final Expression withNewChildrenInternal(IndexedSeq<Expression> children) {
      return withChildren(children);
    }
  }

  public abstract static class ForAggregate<S> extends TypedImperativeAggregate<S> {
    protected abstract Expression withChildren(Seq<Expression> children);

    @Override
    public final Expression withNewChildrenInternal(IndexedSeq<Expression> children) {
      return withChildren(children);
    }
  }

  /** A copy of a column, to which a subclass can add fields. */
  public abstract static class ForColumn extends Column {
    protected ForColumn(Column column) {
      super(column.node());
    }
  }

  public abstract static class ForLogicalPlan extends LogicalPlan {
    protected abstract LogicalPlan withChildren(Seq<LogicalPlan> children);

    @Override
    public final LogicalPlan withNewChildrenInternal(IndexedSeq<LogicalPlan> children) {
      return withChildren(children);
    }
  }

  public abstract static class ForSparkPlan extends SparkPlan {
    private static final long serialVersionUID = 1L;

    protected abstract SparkPlan withChildren(Seq<SparkPlan> children);

    @Override
    public final SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> children) {
      return withChildren(children);
    }
  }

  /** An expression of which Spark may evaluate no part ahead. */
  public interface ForGuard extends ConditionalExpression {
    @Override
    default Seq<Expression> alwaysEvaluatedInputs() {
      return Scala.seq(List.of());
    }

    @Override
    default ConditionalExpression withNewAlwaysEvaluatedInputs(Seq<Expression> none) {
      return this;
    }

    @Override
    default Seq<Seq<Expression>> branchGroups() {
      return Scala.seq(List.of());
    }
  }

  /** Makes a function's call of its arguments. */
  public abstract static class ForBuilder<T> implements Function1<Seq<Expression>, T> {
    protected abstract T call(List<Expression> arguments);

    @Override
    public final T apply(Seq<Expression> arguments) {
      return call(Scala.list(arguments));
    }
  }

  public interface ForEvaluator<I, O> extends PartitionEvaluator<I, O> {
    Iterator<O> evaluate(int partition, Iterator<I> input);

    @Override
    default Iterator<O> eval(int partition, Seq<Iterator<I>> inputs) {
      return evaluate(partition, inputs.head());
    }
  }

  public abstract static class ForFileFormat implements FileFormat {
    protected abstract Option<StructType> schema(
        SparkSession session, Map<String, String> options, List<FileStatus> files);

    protected abstract Function1<PartitionedFile, Iterator<InternalRow>> reader(
        SparkSession session,
        StructType dataSchema,
        StructType partitionSchema,
        StructType requiredSchema,
        List<Filter> filters,
        Map<String, String> options,
        Configuration hadoopConf);

    @Override
    public final Option<StructType> inferSchema(
        SparkSession session, Map<String, String> options, Seq<FileStatus> files) {
      SparkVersion.check();
      return schema(session, options, Scala.list(files));
    }

    /** What a Spark on the other Scala calls, which would else get an AbstractMethodError. */
    @SuppressWarnings("DoNotCallSuggester")
    public final Option<StructType> inferSchema(
        SparkSession session, Map<String, String> options, scala.collection.Seq<FileStatus> files) {
      throw SparkVersion.mismatch();
    }

    @Override
    public final Function1<PartitionedFile, Iterator<InternalRow>> buildReaderWithPartitionValues(
        SparkSession session,
        StructType dataSchema,
        StructType partitionSchema,
        StructType requiredSchema,
        Seq<Filter> filters,
        Map<String, String> options,
        Configuration hadoopConf) {
      return reader(
          session,
          dataSchema,
          partitionSchema,
          requiredSchema,
          Scala.list(filters),
          options,
          hadoopConf);
    }
  }

  /**
   * A scan that looks at the conditions on its rows, and leaves it to Spark to check them. Before
   * 4.1, Spark shows whole conditions only to a scan of files, so this is one, of no files.
   */
  public abstract static class ForScanBuilder extends FileScanBuilder {
    protected ForScanBuilder(SparkSession session, StructType schema) {
      super(
          session,
          new InMemoryFileIndex(
              session,
              Scala.seq(List.of()),
              Scala.map(java.util.Map.of()),
              Option.empty(),
              NoopCache$.MODULE$,
              Option.empty(),
              Option.empty()),
          schema);
    }

    protected abstract void consider(List<Expression> conditions);

    @Override
    public final Seq<Expression> pushFilters(Seq<Expression> conditions) {
      consider(Scala.list(conditions));
      return conditions;
    }
  }
}
