package io.sparktensor.spark.catalyst;

import io.sparktensor.spark.settings.TaskSettings;
import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import org.apache.spark.PartitionEvaluator;
import org.apache.spark.PartitionEvaluatorFactory;
import org.apache.spark.sql.catalyst.expressions.Expression;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;

/**
 * What {@link TensorExec} sends to its tasks.
 *
 * @param columns the output columns, bound to the input
 * @param <I> rows or columnar batches, as the child gives them
 * @param <O> rows or columnar batches, as the parent takes them
 */
record TensorTask<I, O>(
    List<Expression> columns,
    TaskSettings settings,
    OperatorMetrics metrics,
    Source<I> source,
    Output<O> output)
    implements PartitionEvaluatorFactory<I, O>, PartitionEvaluator<I, O> {

  interface Source<I> extends Function<scala.collection.Iterator<I>, Input>, Serializable {}

  interface Output<O> extends Function<PartitionRun, Iterator<O>>, Serializable {}

  @Override
  public PartitionEvaluator<I, O> createEvaluator() {
    return this;
  }

  @Override
  public scala.collection.Iterator<O> eval(
      int partition, Seq<scala.collection.Iterator<I>> inputs) {
    Input input = source.apply(inputs.head());
    PartitionRun run = new PartitionRun(columns, partition, input, settings, metrics);
    return CollectionConverters.asScala(output.apply(run));
  }
}
