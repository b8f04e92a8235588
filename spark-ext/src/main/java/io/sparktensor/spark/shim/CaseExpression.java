package io.sparktensor.spark.shim;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/** An expression that Catalyst can treat as a Scala case class. */
public abstract class CaseExpression extends Bases.ForExpression implements CaseNode, Serializable {
  private static final long serialVersionUID = 1L;

  @Override
  @SuppressWarnings("EqualsHashCode") // see CaseNode
  public boolean equals(@Nullable Object other) {
    return hasFieldsOf(other);
  }
}
