package io.sparktensor.spark.shim;

import java.util.List;
import org.apache.spark.sql.execution.SparkPlan;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;

/** A physical operator of one child that Catalyst can treat as a Scala case class. */
public abstract class UnarySparkPlan extends Bases.ForSparkPlan {
  private static final long serialVersionUID = 1L;

  protected final SparkPlan child;

  protected UnarySparkPlan(SparkPlan child) {
    this.child = child;
  }

  public final SparkPlan child() {
    return child;
  }

  @Override
  public final Seq<SparkPlan> children() {
    return Scala.seq(List.of(child));
  }

  /** Returns the arguments of the public constructor, through which Catalyst copies a node. */
  protected abstract List<Object> fields();

  @Override
  public final int productArity() {
    return fields().size();
  }

  @Override
  public final Object productElement(int index) {
    return fields().get(index);
  }

  @Override
  public final boolean canEqual(Object other) {
    return getClass().isInstance(other);
  }

  @Override
  public final boolean equals(@Nullable Object other) {
    return other instanceof UnarySparkPlan node
        && canEqual(node)
        && node.canEqual(this)
        && fields().equals(node.fields());
  }

  @Override
  @SuppressWarnings("RedundantOverride") // the inherited hash covers the fields, and is cached
  public final int hashCode() {
    return super.hashCode();
  }
}
