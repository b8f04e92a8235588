package io.sparktensor.spark.shim;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What Catalyst needs to treat a node written in Java as a Scala case class. */
public interface CaseNode extends scala.Product {
  /** Returns the arguments of the only public constructor, through which Catalyst copies a node. */
  List<Object> fields();

  @Override
  default int productArity() {
    return fields().size();
  }

  @Override
  default Object productElement(int index) {
    return fields().get(index);
  }

  @Override
  default boolean canEqual(Object other) {
    return other != null && getClass() == other.getClass();
  }

  /**
   * For {@code equals}, which an interface cannot supply. Catalyst's own hash covers the fields.
   */
  default boolean hasFieldsOf(@Nullable Object other) {
    return other instanceof CaseNode node && canEqual(node) && fields().equals(node.fields());
  }
}
