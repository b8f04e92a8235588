package io.sparktensor.kernels.plan;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.Expr;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Catalog;
import io.sparktensor.kernels.functions.Declaration;
import io.sparktensor.kernels.functions.Implementation;
import io.sparktensor.kernels.functions.Parameter;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Rows;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.kernels.ops.Concatenation;
import io.sparktensor.kernels.ops.Draws;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Turns an {@link Expr} into a formula: binds arguments to parameters, and converts Java values.
 */
public final class ExprResolver {
  /** Gives the input that feeds a named column to a parameter. */
  public interface Columns {
    Formula input(String name, Parameter.Kind kind);
  }

  private final Columns columns;
  private final IdentityHashMap<Expr, Formula> calls = new IdentityHashMap<>();

  private ExprResolver(Columns columns) {
    this.columns = columns;
  }

  /** Returns a formula for each tensor of the result: one, or the values and indices of a top k. */
  public static List<Formula> resolve(Expr expr, Columns columns) {
    ExprResolver resolver = new ExprResolver(columns);
    return expr.isColumn()
        ? List.of(resolver.argument(expr, Parameter.Kind.TENSOR, 0))
        : parts(resolver.shared(expr, 0));
  }

  private static List<Formula> parts(Formula result) {
    if (result instanceof Formula.Try attempt) {
      return parts(attempt.output()).stream().<Formula>map(Formula.Try::new).toList();
    }
    return result instanceof Formula.Call call
            && call.declaration().result() == Declaration.Result.TOP
        ? List.of(call, new Formula.Part(call, 1))
        : List.of(result);
  }

  /** An expression that is used twice is resolved once. */
  private Formula shared(Expr expr, int depth) {
    Formula known = calls.get(expr);
    if (known == null) {
      known = call(expr, depth);
      calls.put(expr, known);
    }
    return known;
  }

  private Formula call(Expr expr, int depth) {
    Declaration declaration = Catalog.get(expr.name());
    try {
      requireRunnable(declaration);
      if (expr.arguments().size() > declaration.parameters().size()) {
        throw new TensorException("too many arguments for " + declaration.signature());
      }
      Map<String, @Nullable Object> named = new HashMap<>(expr.namedArguments());
      List<Formula> arguments = new ArrayList<>();
      for (Parameter<?> parameter : declaration.parameters()) {
        if (arguments.size() < expr.arguments().size()) {
          arguments.add(
              argument(expr.arguments().get(arguments.size()), parameter.kind(), depth + 1));
        } else if (named.containsKey(parameter.name())) {
          arguments.add(argument(named.remove(parameter.name()), parameter.kind(), depth + 1));
        } else if (parameter.isOptional()) {
          arguments.add(new Formula.Absent());
        } else {
          throw new TensorException(
              parameter.name() + " is missing from " + declaration.signature());
        }
      }
      if (!named.isEmpty()) {
        throw new TensorException(
            named.keySet() + " is given twice, or is not in " + declaration.signature());
      }
      if (declaration.implementation() == Implementation.Builtin.TRY) {
        return new Formula.Try(arguments.get(0));
      }
      if (arguments.stream().anyMatch(argument -> parts(argument).size() > 1)) {
        throw new TensorException("an argument gives both values and indices; run it on its own");
      }
      Formula.Call call = new Formula.Call(expr.name(), arguments);
      Analysis.check(call);
      return call;
    } catch (TensorException e) {
      throw e.in(expr.name());
    }
  }

  private static void requireRunnable(Declaration function) {
    Implementation implementation = function.implementation();
    if (function.result() != Declaration.Result.TENSOR
        && function.result() != Declaration.Result.TOP) {
      throw new TensorException("it gives a SQL value and not a tensor, so it needs Spark");
    }
    if (implementation instanceof Implementation.Aggregate
        || implementation == Implementation.Builtin.STACK) {
      throw new TensorException("it combines rows, so it needs Spark");
    }
    if (implementation instanceof Implementation.Builtin
        && implementation != Implementation.Builtin.TRY) {
      throw new TensorException("it needs Spark; to read a step twice, pass the same Expr twice");
    }
  }

  private Formula argument(@Nullable Object value, Parameter.Kind kind, int depth) {
    FormulaSet.requireDepth(depth);
    if (value == null) {
      return new Formula.Null();
    }
    if (kind == Parameter.Kind.MODEL) {
      return model(value);
    }
    if (kind == Parameter.Kind.NAMED_TENSORS) {
      return namedTensors(value, depth);
    }
    if (kind == Parameter.Kind.TENSORS) {
      return sequence(value, depth);
    }
    if (value instanceof Expr expr) {
      if (kind.isSetting() && !expr.isColumn()) {
        throw new TensorException("a setting must be a value or a column, not the call " + expr);
      }
      return expr.isColumn() ? columns.input(expr.name(), kind) : shared(expr, depth);
    }
    if (kind.isSetting()) {
      return new Formula.ValueLiteral(setting(value));
    }
    if (kind == Parameter.Kind.KEY && value instanceof String text) {
      return new Formula.NumberLiteral(
          DType.INT64, Draws.digest(text.getBytes(StandardCharsets.UTF_8)));
    }
    return value instanceof List<?> list ? array(list) : number(value);
  }

  private static Formula model(Object value) {
    if (value instanceof byte[] bytes) {
      return new Formula.TensorLiteral(HeapTensor.ofBytes(bytes), false);
    }
    if (value instanceof String || value instanceof Path) {
      return new Formula.ValueLiteral(value.toString());
    }
    throw new TensorException("model must be a path or a byte[], not " + value);
  }

  private Formula namedTensors(Object value, int depth) {
    Map<?, ?> byName = value instanceof Map<?, ?> map ? map : null;
    return new Formula.Sequence(
        (byName == null ? List.of(value) : byName.values())
            .stream().map(tensor -> argument(tensor, Parameter.Kind.TENSOR, depth)).toList(),
        byName == null ? List.of() : byName.keySet().stream().map(String::valueOf).toList());
  }

  private Formula sequence(Object value, int depth) {
    if (!(value instanceof List<?> tensors)) {
      throw new TensorException("tensors must be a List of expressions, not " + value);
    }
    if (tensors.size() > Concatenation.MAX_FUSED) {
      throw new TensorException(
          "tensors has %s entries; join at most %s in one call"
              .formatted(tensors.size(), Concatenation.MAX_FUSED));
    }
    return new Formula.Sequence(
        tensors.stream().map(tensor -> argument(tensor, Parameter.Kind.TENSOR, depth)).toList());
  }

  /** Returns a Java value as {@link Rows#value} gives it. */
  public static Object setting(Object value) {
    if (value instanceof List<?> list) {
      return list.stream().map(entry -> setting(requireEntry(entry))).toList();
    }
    if (value instanceof Integer || value instanceof Short || value instanceof Byte) {
      return ((Number) value).longValue();
    }
    if (value instanceof Float real) {
      return real.doubleValue();
    }
    return value instanceof Long || value instanceof Boolean || value instanceof Double
        ? value
        : value.toString();
  }

  /** Returns a Java number or boolean with the dtype of its class. */
  public static Formula.NumberLiteral number(Object value) {
    if (value instanceof Boolean flag) {
      return new Formula.NumberLiteral(DType.BOOL, flag ? 1 : 0);
    }
    if (value instanceof Double || value instanceof Float) {
      return new Formula.NumberLiteral(
          value instanceof Float ? DType.FLOAT32 : DType.FLOAT64,
          Double.doubleToRawLongBits(((Number) value).doubleValue()));
    }
    if (setting(value) instanceof Long whole) {
      return new Formula.NumberLiteral(value instanceof Long ? DType.INT64 : DType.INT32, whole);
    }
    throw new TensorException(
        "expected a number, a list of numbers or an expression, not "
            + (value instanceof byte[] ? "a byte[]; pass bytes as a column" : value));
  }

  private static Formula array(List<?> nested) {
    List<Integer> lengths = new ArrayList<>();
    List<Object> level = List.of(nested);
    while (!level.isEmpty() && level.get(0) instanceof List<?> first) {
      List<Object> next = new ArrayList<>();
      for (Object entry : level) {
        if (!(entry instanceof List<?> list) || list.size() != first.size()) {
          throw new TensorException(
              "nested lists must be equally long, but " + entry + " is beside " + first);
        }
        list.forEach(element -> next.add(requireEntry(element)));
      }
      lengths.add(first.size());
      level = next;
    }
    List<Formula.NumberLiteral> numbers = level.stream().map(ExprResolver::number).toList();
    boolean real = numbers.stream().anyMatch(number -> number.dtype().isFloat());
    ByteBuffer data =
        ByteBuffer.allocate(numbers.size() * Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    for (Formula.NumberLiteral number : numbers) {
      data.putLong(
          real && !number.dtype().isFloat()
              ? Double.doubleToRawLongBits((double) number.bits())
              : number.bits());
    }
    Shape shape = Shape.of(lengths.stream().mapToInt(Integer::intValue).toArray());
    return new Formula.TensorLiteral(
        new HeapTensor(new TensorType(real ? DType.FLOAT64 : DType.INT64, shape), data.array()),
        true);
  }

  private static Object requireEntry(@Nullable Object entry) {
    if (entry == null) {
      throw new TensorException("a list holds a null");
    }
    return entry;
  }
}
