package io.sparktensor.spark.exec;

import io.sparktensor.gpu.search.Criteria;
import io.sparktensor.spark.settings.Settings;
import io.sparktensor.spark.settings.TaskSettings;
import io.sparktensor.spark.shim.Bases;
import io.sparktensor.spark.shim.CaseNode;
import io.sparktensor.spark.shim.Scala;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.BindReferences;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.package$;
import org.apache.spark.sql.catalyst.plans.QueryPlan;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;

/** Pairs each row of {@code left} with its nearest rows of {@code right}. */
public final class NearestExec extends Bases.ForSparkPlan implements CaseNode {
  public static final String NAME = "tensor_nearest";

  private static final long serialVersionUID = 1L;

  private final Criteria criteria;
  private final boolean hasKey;
  private final Seq<Attribute> queryInputs;
  private final Seq<Attribute> storedInputs;
  private final Seq<Attribute> results;
  private final SparkPlan left;
  private final SparkPlan right;
  private @Nullable OperatorMetrics metrics;

  /** The inputs are those of {@link NearestSide}, and the results are the score and the rank. */
  public NearestExec(
      Criteria criteria,
      boolean hasKey,
      Seq<Attribute> queryInputs,
      Seq<Attribute> storedInputs,
      Seq<Attribute> results,
      SparkPlan left,
      SparkPlan right) {
    this.criteria = criteria;
    this.hasKey = hasKey;
    this.queryInputs = queryInputs;
    this.storedInputs = storedInputs;
    this.results = results;
    this.left = left;
    this.right = right;
  }

  /** Returns the columns of a side that reach the result: all but its inputs. */
  public static List<Attribute> kept(QueryPlan<?> side, Seq<Attribute> inputs) {
    return Scala.list(side.output()).stream()
        .filter(column -> !inputs.exists(column::semanticEquals))
        .toList();
  }

  @Override
  public scala.collection.immutable.Map<String, SQLMetric> metrics() {
    return operatorMetrics().byKey();
  }

  private synchronized OperatorMetrics operatorMetrics() {
    if (metrics == null) {
      metrics = new OperatorMetrics(session());
    }
    return metrics;
  }

  @Override
  public RDD<InternalRow> doExecute() {
    NearestRun run =
        new NearestRun(
            criteria,
            side("the queries", left, queryInputs, criteria.k()),
            side("the stored side", right, storedInputs, 0),
            TaskSettings.of(conf()),
            operatorMetrics());
    return session()
        .withActive(
            () ->
                run.run(
                        keepsPlaces -> NearestSide.ordered(left, queryInputs, hasKey, keepsPlaces),
                        NearestSide.ordered(right, storedInputs, hasKey, true),
                        Settings.BROADCAST_BYTES.read(conf()))
                    .rdd());
  }

  private NearestSide side(String name, SparkPlan child, Seq<Attribute> inputs, int matches) {
    return new NearestSide(
        NAME + ", in " + name,
        bound(Scala.list(inputs), child),
        bound(kept(child, inputs), child),
        criteria.measure(),
        matches);
  }

  private static List<Expression> bound(List<Attribute> columns, SparkPlan child) {
    return columns.stream()
        .map(
            column ->
                BindReferences.<Expression>bindReference(
                    column, package$.MODULE$.AttributeSeq(child.output()), false))
        .toList();
  }

  @Override
  public Seq<Attribute> output() {
    return Scala.seq(
        Stream.of(kept(left, queryInputs), kept(right, storedInputs), Scala.list(results))
            .flatMap(List::stream)
            .toList());
  }

  @Override
  public AttributeSet producedAttributes() {
    return AttributeSet.apply(Scala.<Expression>seq(Scala.list(results)));
  }

  @Override
  public String nodeName() {
    return "TensorNearestExec";
  }

  @Override
  public String argString(int maxFields) {
    return "the %s nearest by %s".formatted(criteria.k(), criteria.measure());
  }

  @Override
  protected SparkPlan withChildren(Seq<SparkPlan> children) {
    return new NearestExec(
        criteria, hasKey, queryInputs, storedInputs, results, children.head(), children.last());
  }

  @Override
  public List<Object> fields() {
    return List.of(criteria, hasKey, queryInputs, storedInputs, results, left, right);
  }

  @Override
  public Seq<SparkPlan> children() {
    return Scala.seq(List.of(left, right));
  }

  @Override
  @SuppressWarnings("EqualsHashCode") // see CaseNode
  public boolean equals(@Nullable Object other) {
    return hasFieldsOf(other);
  }
}
