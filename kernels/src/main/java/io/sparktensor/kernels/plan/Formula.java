package io.sparktensor.kernels.plan;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.functions.Catalog;
import io.sparktensor.kernels.functions.Declaration;
import io.sparktensor.kernels.functions.Implementation;
import io.sparktensor.kernels.functions.Parameter;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Rows;
import io.sparktensor.kernels.ir.TensorType;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A tensor expression over numbered inputs. Which leaves an argument may be follows from its
 * parameter's {@link Parameter.Kind}. Equal formulas are computed once.
 */
public sealed interface Formula extends Serializable {
  /** A column of tensors. Binary cells arrive as uint8 vectors, aligned to 8 bytes. */
  record TensorInput(int ordinal) implements Formula {}

  /** A column of weak numbers. {@code dtype} is the one they take where nothing else decides. */
  record NumberInput(int ordinal, DType dtype) implements Formula {}

  /** A column of settings, such as axes. Rows are planned once for each distinct value. */
  record ValueInput(int ordinal) implements Formula {}

  /** A tensor that is the same for every row. */
  sealed interface Constant extends Formula {
    TensorType type();

    /** Returns what is equal only for equal bytes, and does not hold them. */
    Object key();
  }

  /** The result of {@code source}, a call of literals alone, which is computed once. */
  record Computed(TensorType type, Formula source, Object key) implements Constant {}

  /** A constant tensor. A weak one is a literal array of plain numbers. */
  final class TensorLiteral implements Constant {
    private static final long serialVersionUID = 1L;

    private final HeapTensor tensor;
    private final boolean weak;
    private final int hash;
    private @Nullable String digest;

    public TensorLiteral(HeapTensor tensor, boolean weak) {
      this.tensor = tensor;
      this.weak = weak;
      this.hash = sample(tensor.data());
    }

    private static int sample(byte[] data) {
      int hash = data.length;
      for (long at = 0; at < data.length; at += data.length / 1024 | 1) {
        hash = 31 * hash + data[(int) at];
      }
      return hash;
    }

    @Override
    public synchronized Object key() {
      if (digest == null) {
        try {
          digest =
              HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(tensor.data()));
        } catch (NoSuchAlgorithmException e) {
          throw new IllegalStateException("every JVM has SHA-256", e);
        }
      }
      return digest;
    }

    @Override
    public TensorType type() {
      return tensor.type();
    }

    public ByteBuffer data() {
      return tensor.elements().asReadOnlyBuffer().order(ByteOrder.LITTLE_ENDIAN);
    }

    public boolean weak() {
      return weak;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof TensorLiteral literal
          && weak == literal.weak
          && type().equals(literal.type())
          && Arrays.equals(tensor.data(), literal.tensor.data());
    }

    @Override
    public int hashCode() {
      return hash;
    }
  }

  /** A weak number, with {@code bits} as {@link Rows#number} gives them. */
  record NumberLiteral(DType dtype, long bits) implements Formula {}

  /** A setting, as {@link Rows#value} gives it. */
  record ValueLiteral(Object value) implements Formula {}

  /** A NULL argument, which makes the result NULL. */
  record Null() implements Formula {}

  /** An optional argument that was left out, so that its parameter's default applies. */
  record Absent() implements Formula {}

  /**
   * The tensors of one argument that {@linkplain Parameter.Kind#isSequence may be several}.
   *
   * @param names one for each tensor, or none
   */
  record Sequence(List<Formula> arguments, List<String> names) implements Formula {
    public Sequence(List<Formula> arguments) {
      this(arguments, List.of());
    }

    public Sequence {
      arguments = List.copyOf(arguments);
    }
  }

  /** One of the tensors that a call computes. A call on its own stands for its first. */
  record Part(Call call, int index) implements Formula {
    @Override
    public List<Formula> arguments() {
      return List.of(call);
    }
  }

  /**
   * A tensor that is NULL in the rows where it fails. A {@link Planner} takes it only as an output.
   */
  record Try(Formula output) implements Formula {
    @Override
    public List<Formula> arguments() {
      return List.of(output);
    }
  }

  /**
   * A function of the {@link Catalog}, with one argument for each of its parameters. Calls may
   * share an argument, so walking one as a tree can take exponential time. What is often asked of
   * the whole is therefore worked out once, from the arguments.
   */
  final class Call implements Formula {
    private static final long serialVersionUID = 1L;

    private final String function;
    private final List<Formula> arguments;
    private final int hash;
    private final int depth;
    private final boolean constant;

    public Call(String function, List<Formula> arguments) {
      this.function = function;
      this.arguments = List.copyOf(arguments);
      // Mixed, since a plain sum of a repeated argument loses a low bit at each step.
      this.hash = Integer.rotateLeft(31 * function.hashCode() + arguments.hashCode(), 13);
      this.depth = 1 + Formula.super.depth();
      this.constant =
          declaration().implementation() instanceof Implementation.Fused
              && Formula.super.isConstant();
    }

    public String function() {
      return function;
    }

    public Declaration declaration() {
      return Catalog.get(function);
    }

    @Override
    public List<Formula> arguments() {
      return arguments;
    }

    @Override
    public int depth() {
      return depth;
    }

    @Override
    public boolean isConstant() {
      return constant;
    }

    /** Quick when equal arguments are the same object. */
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Call call
          && hash == call.hash
          && function.equals(call.function)
          && arguments.equals(call.arguments);
    }

    @Override
    public int hashCode() {
      return hash;
    }
  }

  /** Returns the formulas that this one is made of. A leaf has none. */
  default List<Formula> arguments() {
    return List.of();
  }

  /** Returns this formula with each of its arguments replaced. */
  default Formula mapArguments(UnaryOperator<Formula> replace) {
    List<Formula> mapped = new ArrayList<>(arguments());
    mapped.replaceAll(replace);
    if (this instanceof Call call) {
      return new Call(call.function(), mapped);
    }
    if (this instanceof Part part) {
      return new Part((Call) mapped.get(0), part.index());
    }
    if (this instanceof Sequence sequence) {
      return new Sequence(mapped, sequence.names());
    }
    return this instanceof Try ? new Try(mapped.get(0)) : this;
  }

  /** Returns how many calls lie inside each other, at most. */
  default int depth() {
    return arguments().stream().mapToInt(Formula::depth).max().orElse(0);
  }

  /** Returns the input that this reads, or -1 if it is not one. */
  default int ordinal() {
    return -1;
  }

  /** Tells whether this leaf is NULL in a row. */
  default boolean isNull(Rows rows, int row) {
    return this instanceof Null || (ordinal() >= 0 && rows.isNull(ordinal(), row));
  }

  /** Returns a row's value of a setting that is not NULL, or null if it was left out. */
  default @Nullable Object setting(Rows rows, int row) {
    if (this instanceof ValueLiteral literal) {
      return literal.value();
    }
    return this instanceof Absent ? null : rows.value(ordinal(), row);
  }

  /** Tells whether kernels can compute this without a row: it reads no input and holds no NULL. */
  default boolean isConstant() {
    return !(this instanceof Null)
        && ordinal() < 0
        && arguments().stream().allMatch(Formula::isConstant);
  }
}
