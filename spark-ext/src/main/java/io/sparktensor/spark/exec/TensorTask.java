package io.sparktensor.spark.exec;

import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.spark.row.TaskError;
import io.sparktensor.spark.row.TaskResource;
import io.sparktensor.spark.shim.Bases;
import io.sparktensor.spark.shim.Scala;
import java.io.Serializable;
import java.util.Iterator;
import org.apache.spark.PartitionEvaluator;
import org.apache.spark.PartitionEvaluatorFactory;

/**
 * What the operator sends to its tasks.
 *
 * @param <I> rows or columnar batches, as the child gives them
 * @param <O> rows or columnar batches, as the parent takes them
 */
record TensorTask<I, O>(ChildOpener<I> source, Body<O> work)
    implements PartitionEvaluatorFactory<I, O>, Bases.ForEvaluator<I, O> {
  interface ChildOpener<I> extends Serializable {
    ChildRows open(int partition, scala.collection.Iterator<I> child);
  }

  interface Body<O> extends Serializable {
    /** {@code scope} is closed when the task ends, if not before. */
    Iterator<O> start(int partition, ChildRows input, Scope scope);
  }

  @Override
  public PartitionEvaluator<I, O> createEvaluator() {
    return this;
  }

  @Override
  public scala.collection.Iterator<O> evaluate(int partition, scala.collection.Iterator<I> input) {
    Scope scope = new Scope();
    TaskResource resource = new TaskResource(scope::close);
    return Scala.iterator(
        TaskError.aroundEach(
            () ->
                resource.guard(() -> work.start(partition, source.open(partition, input), scope))));
  }
}
