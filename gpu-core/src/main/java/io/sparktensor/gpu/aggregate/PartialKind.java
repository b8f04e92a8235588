package io.sparktensor.gpu.aggregate;

import io.sparktensor.kernels.plan.Formula;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** One result that the device computes of some rows, as {@link Partials} defines it. */
public enum PartialKind {
  TOTAL,
  WRAPPED,
  PRESENT,
  LEAST,
  GREATEST,
  SQUARES,
  RESIDUAL;

  /** {@code rows} has a row on each entry of axis 0. */
  public Formula of(Formula rows, boolean skipNan) {
    List<Formula> arguments =
        new ArrayList<>(List.of(rows, new Formula.ValueLiteral(skipNan || this == PRESENT)));
    if (this == SQUARES || this == RESIDUAL) {
      arguments.add(TOTAL.of(rows, skipNan));
      arguments.add(PRESENT.of(rows, skipNan));
    }
    return new Formula.Call("partial_" + name().toLowerCase(Locale.ROOT), arguments);
  }
}
