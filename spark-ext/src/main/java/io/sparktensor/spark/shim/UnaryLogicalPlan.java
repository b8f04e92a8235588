package io.sparktensor.spark.shim;

import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.collection.immutable.Seq;

/** A logical node of one child that Catalyst can treat as a Scala case class. */
public abstract class UnaryLogicalPlan extends Bases.ForLogicalPlan implements Serializable {
  private static final long serialVersionUID = 1L;

  protected final LogicalPlan child;

  protected UnaryLogicalPlan(LogicalPlan child) {
    this.child = child;
  }

  public final LogicalPlan child() {
    return child;
  }

  @Override
  public final Seq<LogicalPlan> children() {
    return Scala.seq(List.of(child));
  }

  /**
   * A recursive query has its optimised steps analysed again, and the analyser drops the aliases of
   * any node that it does not know.
   */
  @Override
  public final boolean analyzed() {
    return true;
  }

  @Override
  public final Option<Object> maxRows() {
    return child.maxRows();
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
    return other instanceof UnaryLogicalPlan node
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
