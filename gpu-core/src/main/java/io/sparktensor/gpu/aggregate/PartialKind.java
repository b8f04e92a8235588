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
  RESIDUAL,
  DEVIATIONS,
  PRODUCTS;

  /** {@code rows} has a row on each entry of axis 0. */
  public Formula of(Formula rows, boolean skipNan) {
    List<Formula> arguments =
        new ArrayList<>(List.of(rows, new Formula.ValueLiteral(skipNan || this == PRESENT)));
    builtOn().forEach(part -> arguments.add(part.of(rows, skipNan)));
    return new Formula.Call("partial_" + name().toLowerCase(Locale.ROOT), arguments);
  }

  private List<PartialKind> builtOn() {
    return switch (this) {
      case TOTAL, WRAPPED, PRESENT, LEAST, GREATEST -> List.of();
      case SQUARES, RESIDUAL -> List.of(TOTAL, PRESENT);
      case DEVIATIONS -> List.of(TOTAL);
      case PRODUCTS -> List.of(TOTAL, DEVIATIONS);
    };
  }
}
