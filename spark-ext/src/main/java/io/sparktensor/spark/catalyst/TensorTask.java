package io.sparktensor.spark.catalyst;

import io.sparktensor.spark.catalyst.interop.Scala;
import io.sparktensor.spark.catalyst.version.Bases;
import java.io.Serializable;
import java.util.Iterator;
import java.util.function.Function;
import org.apache.spark.PartitionEvaluator;
import org.apache.spark.PartitionEvaluatorFactory;

/**
 * What one of our operators sends to its tasks.
 *
 * @param <I> rows or columnar batches, as the child gives them
 * @param <O> rows or columnar batches, as the parent takes them
 */
record TensorTask<I, O>(Source<I> source, Work<O> work)
    implements PartitionEvaluatorFactory<I, O>, Bases.ForEvaluator<I, O> {
  interface Source<I> extends Function<scala.collection.Iterator<I>, Input>, Serializable {}

  /** It must not capture the operator, whose whole plan would then travel with it. */
  interface Work<O> extends Serializable {
    Iterator<O> start(int partition, Input input);
  }

  @Override
  public PartitionEvaluator<I, O> createEvaluator() {
    return this;
  }

  @Override
  public scala.collection.Iterator<O> evaluate(int partition, scala.collection.Iterator<I> input) {
    return Scala.iterator(work.start(partition, source.apply(input)));
  }
}
