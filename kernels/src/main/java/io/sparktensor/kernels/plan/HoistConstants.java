package io.sparktensor.kernels.plan;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Implementation;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.TensorType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Takes calls of literals alone out of the calls around them, to be computed once rather than for
 * each row. A matrix product then also sees that all rows share that side.
 */
final class HoistConstants {
  /** A result that is larger than its literals by more elements than this stays fused. */
  private static final long MAX_GROWTH = 1 << 24;

  /** Copies for tensor cores are made only of a constant within this share of the device. */
  private static final int DEVICE_SHARE = 16;

  private final Target target;
  private final long maxCopiedBytes;
  private final IdentityHashMap<Formula, Formula> hoisted = new IdentityHashMap<>();

  private HoistConstants(Target target, long deviceBytes) {
    this.target = target;
    this.maxCopiedBytes = target.hasTensorCores() ? deviceBytes / DEVICE_SHARE : -1;
  }

  static FormulaSet apply(Target target, long deviceBytes, FormulaSet formulas) {
    HoistConstants hoisting = new HoistConstants(target, deviceBytes);
    return new FormulaSet(
        formulas.outputs().stream()
            .map(output -> output.isConstant() ? output : hoisting.within(output))
            .toList());
  }

  /** A part needs its call, so that is never replaced. */
  private Formula within(Formula formula) {
    if (target.isGpu()
        && formula instanceof Formula.Call call
        && call.declaration().implementation() instanceof Implementation.Fused fused
        && !fused.onGpu().isEmpty()) {
      return prepared(call, fused.onGpu());
    }
    return formula.mapArguments(formula instanceof Formula.Part ? this::within : this::hoisted);
  }

  /** Gives the call one more argument for each that it has: what is prepared from that one. */
  private Formula prepared(Formula.Call call, List<Implementation.Preparation> preparations) {
    int count = call.arguments().size();
    List<Formula> arguments = new ArrayList<>(call.arguments());
    arguments.replaceAll(this::hoisted);
    arguments.addAll(Collections.nCopies(count, new Formula.Absent()));
    for (Implementation.Preparation preparation : preparations) {
      int at = call.declaration().parameters().indexOf(preparation.parameter());
      if (arguments.get(at) instanceof Formula.Constant constant
          && (!preparation.forTensorCores() || constant.type().bytes() <= maxCopiedBytes)
          && preparation.suits().test(constant.type())) {
        arguments.set(
            count + at,
            computed(new Formula.Call(preparation.function(), List.of(call.arguments().get(at)))));
      }
    }
    return new Formula.Call(call.function(), arguments);
  }

  private static Formula computed(Formula.Call constant) {
    List<Formula> parts = new ArrayList<>();
    for (Node result : Analysis.traceParts(constant)) {
      Formula part = new Formula.Part(constant, parts.size());
      parts.add(
          new Formula.Computed(new TensorType(result.dtype(), result.shape()), part, key(part)));
    }
    return new Formula.Sequence(parts);
  }

  private Formula hoisted(Formula argument) {
    Formula known = hoisted.get(argument);
    if (known == null) {
      boolean isCall = argument instanceof Formula.Call || argument instanceof Formula.Part;
      TensorType type = isCall && argument.isConstant() ? typeIfWorthIt(argument) : null;
      known = type == null ? within(argument) : new Formula.Computed(type, argument, key(argument));
      hoisted.put(argument, known);
    }
    return known;
  }

  private static @Nullable TensorType typeIfWorthIt(Formula constant) {
    long literals = 0;
    for (Formula.Constant literal : new FormulaSet(List.of(constant)).all(Formula.Constant.class)) {
      literals += literal.type().shape().size();
    }
    try {
      Node result = Analysis.trace(constant);
      return result.checks().isEmpty() && result.shape().size() <= literals + MAX_GROWTH
          ? new TensorType(result.dtype(), result.shape())
          : null;
    } catch (TensorException leftToTheRowsThatReachIt) {
      return null;
    }
  }

  /** Returns what is equal for equal formulas, and holds none of their tensors. */
  private static Object key(Formula formula) {
    List<Formula> parts = new FormulaSet(List.of(formula)).all(Formula.class);
    List<Object> key = new ArrayList<>();
    for (Formula part : parts) {
      key.add(List.of(label(part), part.arguments().stream().map(parts::indexOf).toList()));
    }
    return key;
  }

  private static Object label(Formula part) {
    if (part instanceof Formula.Call call) {
      return call.function();
    }
    if (part instanceof Formula.Part output) {
      return output.index();
    }
    if (part instanceof Formula.TensorLiteral literal) {
      return List.of(literal.key(), literal.type(), literal.weak());
    }
    return part instanceof Formula.Sequence ? Formula.Sequence.class : part;
  }
}
