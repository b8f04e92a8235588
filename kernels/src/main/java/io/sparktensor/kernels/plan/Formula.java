package io.sparktensor.kernels.plan;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.TensorType;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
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

  /**
   * A constant tensor, which takes {@code data}. A weak one is a literal array of plain numbers.
   */
  final class TensorLiteral implements Constant {
    private static final long serialVersionUID = 1L;

    private final TensorType type;
    private final byte[] data;
    private final boolean weak;
    private final int hash;
    private @Nullable String digest;

    public TensorLiteral(TensorType type, byte[] data, boolean weak) {
      type.requireBytes(data.length);
      this.type = type;
      this.data = data;
      this.weak = weak;
      this.hash = sample(data);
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
          digest = HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(data));
        } catch (NoSuchAlgorithmException e) {
          throw new IllegalStateException("every JVM has SHA-256", e);
        }
      }
      return digest;
    }

    @Override
    public TensorType type() {
      return type;
    }

    public ByteBuffer data() {
      return ByteBuffer.wrap(data).asReadOnlyBuffer().order(ByteOrder.LITTLE_ENDIAN);
    }

    public boolean weak() {
      return weak;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof TensorLiteral literal
          && weak == literal.weak
          && type.equals(literal.type)
          && Arrays.equals(data, literal.data);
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

  /** The tensors of one argument of kind {@link Parameter.Kind#TENSORS}. */
  record Sequence(List<Formula> tensors) implements Formula {
    public Sequence {
      tensors = List.copyOf(tensors);
    }
  }

  /** One of the tensors that a call computes. A call on its own stands for its first. */
  record Part(Call call, int index) implements Formula {}

  /** An output that is NULL in the rows where it fails. It is never an argument. */
  record Try(Formula output) implements Formula {}

  /** A function of the {@link Catalog}, with one argument for each of its parameters. */
  record Call(String function, List<Formula> arguments) implements Formula {
    public Call {
      arguments = List.copyOf(arguments);
    }
  }
}
