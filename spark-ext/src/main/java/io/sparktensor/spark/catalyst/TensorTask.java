package io.sparktensor.spark.catalyst;

import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.spark.catalyst.interop.Scala;
import io.sparktensor.spark.catalyst.version.Bases;
import io.sparktensor.spark.column.TaskResource;
import java.io.Serializable;
import java.util.Iterator;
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
  interface Source<I> extends Serializable {
    Input open(int partition, scala.collection.Iterator<I> child);
  }

  /** It must not capture the operator, whose whole plan would then travel with it. */
  interface Work<O> extends Serializable {
    /** {@code scope} is closed when the task ends, if not before. */
    Iterator<O> start(int partition, Input input, Scope scope);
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
        resource.guard(() -> work.start(partition, source.open(partition, input), scope)));
  }
}
