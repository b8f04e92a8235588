package io.sparktensor.kernels.dialect;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Op;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** OpenCL C 1.2 with fp64. It needs no {@code cl_khr_fp16}. */
public final class OpenClDialect implements Dialect {
  /** For hand-written programs too. */
  public static final String TENSOR_CORES = read("tensor_cores.cl");

  private static final String PRELUDE =
      read("prelude.cl")
          + read("power.cl")
          + read("sorting.cl")
          + read("shortlist.cl")
          + TENSOR_CORES;

  @Override
  public String type(Scalar type) {
    return switch (type) {
      case INDEX -> "int";
      case POINTER -> "__global uchar *";
      default -> type.name().toLowerCase(Locale.ROOT);
    };
  }

  @Override
  public boolean addressesInLongs() {
    return false;
  }

  @Override
  public String constant(Scalar type, long bits) {
    return switch (type) {
      case BOOL -> Boolean.toString(bits != 0);
      case FLOAT ->
          "as_float(0x%xu)".formatted(Float.floatToIntBits((float) Double.longBitsToDouble(bits)));
      case DOUBLE -> "as_double(0x%xul)".formatted(bits);
      case LONG -> bits == Long.MIN_VALUE ? "LONG_MIN" : "(" + bits + "L)";
      default -> (int) bits == Integer.MIN_VALUE ? "INT_MIN" : "(" + (int) bits + ")";
    };
  }

  @Override
  public @Nullable String special(Term term, List<String> x) {
    Scalar type = term.type();
    String name = type(type);
    boolean wraps = type == Scalar.INT || type == Scalar.LONG;
    return switch (term.op()) {
      case LOAD -> element((DType) term.detail(), x.get(0), x.get(1));
      // Signed overflow is undefined in C.
      case ADD, SUBTRACT, MULTIPLY, SHIFT_LEFT -> wraps ? unsigned(term, x.get(0), x.get(1)) : null;
      case NEGATE -> wraps ? "(%1$s) -(u%1$s) %2$s".formatted(name, x.get(0)) : null;
      case DIVIDE, REMAINDER ->
          type == Scalar.FLOAT
              ? call("divideFloat", x)
              : type == Scalar.DOUBLE ? null : unsigned(term, x.get(0), x.get(1));
      case ABS -> type.isFloat() ? call("fabs", x) : "(" + name + ") " + call("abs", x);
      case MIN, MAX ->
          call((term.op() == Op.MIN ? "min" : "max") + (type.isFloat() ? "_" + name : ""), x);
      case CONVERT ->
          term.arguments().get(0).type().isFloat() && !type.isFloat()
              ? "isnan(%2$s) ? 0 : convert_%1$s_sat(%2$s)".formatted(name, x.get(0))
              : null;
      default -> null;
    };
  }

  private String unsigned(Term term, String a, String b) {
    return "(%1$s) ((u%1$s) %2$s %3$s (u%1$s) %4$s)"
        .formatted(type(term.type()), a, Code.symbol(term.op()), b);
  }

  private static String call(String function, List<String> arguments) {
    return function + "(" + String.join(", ", arguments) + ")";
  }

  @Override
  public String array(Scalar type, String name, String lengths) {
    return type(type) + " " + name + lengths + " = {0};";
  }

  @Override
  public String store(DType dtype, String pointer, String index, String value) {
    return element(dtype, pointer, index) + " = " + value + ";";
  }

  private static String element(DType dtype, String pointer, String index) {
    return "((__global %s *) %s)[%s]".formatted(stored(dtype), pointer, index);
  }

  /** Returns the type that an element has in memory. */
  public static String stored(DType dtype) {
    return switch (dtype) {
      case BOOL, UINT8 -> "uchar";
      case INT8 -> "char";
      case INT16 -> "short";
      case UINT16, FLOAT16, BFLOAT16 -> "ushort";
      case INT32, UINT32 -> "int";
      case INT64, UINT64 -> "long";
      case FLOAT32 -> "float";
      case FLOAT64 -> "double";
    };
  }

  @Override
  public String kernel(int number, int buffers, int groupSize, String body) {
    StringBuilder parameters =
        new StringBuilder("__global uchar *restrict table, int base, int rows, int items");
    for (int i = 0; i < buffers; i++) {
      parameters.append(", __global uchar *restrict b").append(i);
    }
    return """
        __kernel __attribute__((reqd_work_group_size(%s, 1, 1)))
        void %s(%s) {
          const long id = get_global_id(0);
        %s}
        """
        .formatted(groupSize, Dialect.kernelName(number), parameters, body);
  }

  @Override
  public String program(List<String> kernels) {
    return PRELUDE + "\n" + String.join("\n", kernels);
  }

  private static String read(String resource) {
    try (InputStream text = OpenClDialect.class.getResourceAsStream(resource)) {
      return new String(Objects.requireNonNull(text).readAllBytes(), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
