package io.sparktensor.spark.shim;

import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An expression that Catalyst can treat as a Scala case class. */
public abstract class CaseExpression extends Bases.ForExpression implements Serializable {
  private static final long serialVersionUID = 1L;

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
    return other instanceof CaseExpression node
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
