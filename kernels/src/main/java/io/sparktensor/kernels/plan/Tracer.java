package io.sparktensor.kernels.plan;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Arguments;
import io.sparktensor.kernels.functions.Declaration;
import io.sparktensor.kernels.functions.Implementation;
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
  private final @Nullable Rows rows;
  private final int row;
  private final boolean forGpu;
  private final List<Formula.Constant> constants;
  private final IdentityHashMap<Formula, List<Operand>> traced = new IdentityHashMap<>();

  /** No input of the formulas to be traced may be NULL in this row. Constants need no rows. */
  Tracer(@Nullable Rows rows, int row, List<Formula.Constant> constants, boolean forGpu) {
    this.forGpu = forGpu;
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
      return Objects.requireNonNull(rows).value(input.ordinal(), row);
    }
    if (formula instanceof Formula.NumberLiteral literal) {
      return WeakNumber.literal(function, literal.dtype(), literal.bits());
    }
    if (formula instanceof Formula.NumberInput input) {
      return WeakNumber.column(function, input.dtype(), input.ordinal());
    }
    if (formula instanceof Formula.Sequence sequence) {
      return sequence.arguments().stream().map(tensor -> argument(tensor, function)).toList();
    }
    return formula instanceof Formula.Part part
        ? parts(part.call()).get(part.index())
        : parts(formula).get(0);
  }

  List<Operand> parts(Formula formula) {
    List<Operand> parts = traced.get(formula);
    if (parts == null) {
      parts = formula instanceof Formula.Call call ? call(call) : List.of(leaf(formula));
      traced.put(formula, parts);
    }
    return parts;
  }

  private Operand leaf(Formula formula) {
    if (formula instanceof Formula.TensorInput input) {
      return new Operand.Strong(
          new Input(input.ordinal(), Objects.requireNonNull(rows).type(input.ordinal(), row)));
    }
    Formula.Constant constant = (Formula.Constant) formula;
    Node node = new Input(~constants.indexOf(constant), constant.type());
    return constant instanceof Formula.TensorLiteral literal && literal.weak()
        ? new Operand.WeakArray(node, literal.data())
        : new Operand.Strong(node);
  }

  private List<Operand> call(Formula.Call call) {
    Declaration declaration = call.declaration();
    List<@Nullable Object> values = new ArrayList<>();
    for (Formula argument : call.arguments()) {
      values.add(argument(argument, call.function()));
    }
    try {
      Implementation.Fused kernel = (Implementation.Fused) declaration.implementation();
      return kernel.operation().apply(new Arguments(declaration, values, forGpu)).stream()
          .<Operand>map(Operand.Strong::new)
          .toList();
    } catch (TensorException e) {
      throw e.in(call.function());
    }
  }

  /** Returns the type of a result that is to be stored, refusing one that passes a cell's size. */
  static TensorType stored(Formula formula, Node result) {
    try {
      return new TensorType(result.dtype(), result.shape());
    } catch (TensorException e) {
      throw e.in(function(formula));
    }
  }

  /** Returns the function that an output's errors name. */
  static String function(Formula output) {
    Formula whole = output instanceof Formula.Part part ? part.call() : output;
    return whole instanceof Formula.Call call ? call.function() : "tensor";
  }
}
