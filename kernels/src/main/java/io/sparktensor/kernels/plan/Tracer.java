package io.sparktensor.kernels.plan;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Arguments;
import io.sparktensor.kernels.functions.Catalog;
import io.sparktensor.kernels.functions.Declaration;
import io.sparktensor.kernels.ir.Input;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Rows;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.kernels.ops.Operand;
import io.sparktensor.kernels.ops.WeakNumber;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Runs the operations of some formulas on one row's dtypes, shapes and settings. */
final class Tracer {
  private final Rows rows;
  private final int row;
  private final List<Formula.TensorLiteral> constants;
  private final IdentityHashMap<Formula, Operand> traced = new IdentityHashMap<>();

  /** No input of the formulas to be traced may be NULL in this row. */
  Tracer(Rows rows, int row, List<Formula.TensorLiteral> constants) {
    this.rows = rows;
    this.row = row;
    this.constants = constants;
  }

  Node output(Formula formula) {
    return ((Operand) Objects.requireNonNull(argument(formula, "tensor"))).tensor();
  }

  /** Returns what {@link Arguments} takes. */
  @Nullable Object argument(Formula formula, String function) {
    if (formula instanceof Formula.Absent) {
      return null;
    }
    if (formula instanceof Formula.ValueLiteral literal) {
      return literal.value();
    }
    if (formula instanceof Formula.ValueInput input) {
      return rows.value(input.ordinal(), row);
    }
    if (formula instanceof Formula.NumberLiteral literal) {
      return WeakNumber.literal(function, literal.dtype(), literal.bits());
    }
    if (formula instanceof Formula.NumberInput input) {
      return WeakNumber.column(function, input.dtype(), input.ordinal());
    }
    Operand operand = traced.get(formula);
    if (operand == null) {
      operand = tensor(formula);
      traced.put(formula, operand);
    }
    return operand;
  }

  private Operand tensor(Formula formula) {
    if (formula instanceof Formula.TensorInput input) {
      return new Operand.Strong(new Input(input.ordinal(), rows.type(input.ordinal(), row)));
    }
    if (formula instanceof Formula.TensorLiteral literal) {
      Node node = new Input(~constants.indexOf(literal), literal.type());
      return literal.weak()
          ? new Operand.WeakArray(node, literal.data())
          : new Operand.Strong(node);
    }
    Formula.Call call = (Formula.Call) formula;
    Declaration declaration = Catalog.get(call.function());
    List<@Nullable Object> values = new ArrayList<>();
    for (Formula argument : call.arguments()) {
      values.add(argument(argument, call.function()));
    }
    try {
      return new Operand.Strong(declaration.operation().apply(new Arguments(declaration, values)));
    } catch (TensorException e) {
      throw e.in(call.function());
    }
  }

  /** Returns the type of a result that is to be stored, refusing one that passes a cell's size. */
  static TensorType stored(Formula formula, Node result) {
    try {
      return new TensorType(result.dtype(), result.shape());
    } catch (TensorException e) {
      throw e.in(formula instanceof Formula.Call call ? call.function() : "tensor");
    }
  }
}
