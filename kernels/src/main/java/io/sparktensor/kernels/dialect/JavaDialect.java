package io.sparktensor.kernels.dialect;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The Java that Janino compiles: one subclass of {@link JavaKernels}, working on native memory. */
public final class JavaDialect implements Dialect {
  /** The name of every generated class. */
  public static final String CLASS_NAME = "GeneratedKernels";

  @Override
  public String type(Scalar type) {
    return switch (type) {
      case BOOL -> "boolean";
      case INDEX -> "int";
      case POINTER -> "long";
      default -> type.name().toLowerCase(Locale.ROOT);
    };
  }

  /** An int might overflow, so the JIT would not move its constants into the instruction. */
  @Override
  public boolean addressesInLongs() {
    return true;
  }

  @Override
  public String constant(Scalar type, long bits) {
    return switch (type) {
      case BOOL -> Boolean.toString(bits != 0);
      case FLOAT ->
          "bitsToFloat(0x%x)"
              .formatted(Float.floatToIntBits((float) Double.longBitsToDouble(bits)));
      case DOUBLE -> "bitsToDouble(0x%xL)".formatted(bits);
      case LONG -> "(" + bits + "L)";
      default -> "(" + (int) bits + ")";
    };
  }

  @Override
  public @Nullable String special(Term term, List<String> x) {
    String arguments = "(" + String.join(", ", x) + ")";
    return switch (term.op()) {
      case LOAD -> "load" + stored((DType) term.detail()) + arguments;
      case ABS, MIN, MAX -> "Math." + term.op().name().toLowerCase(Locale.ROOT) + arguments;
      case EQUAL ->
          term.arguments().get(0).type().isFloat() && x.get(0).equals(x.get(1))
              ? "isNumber(" + x.get(0) + ")"
              : null;
      case MATH -> "(" + type(term.type()) + ") Math." + term.detail() + arguments;
      default -> null;
    };
  }

  @Override
  public String array(Scalar type, String name, String lengths) {
    return "%1$s%2$s %3$s = new %1$s%4$s;"
        .formatted(type(type), lengths.replaceAll("\\d", ""), name, lengths);
  }

  @Override
  public String store(DType dtype, String pointer, String index, String value) {
    return "store%s(%s, %s, %s);"
        .formatted(stored(dtype).replace("Unsigned", ""), pointer, index, value);
  }

  private static String stored(DType dtype) {
    return switch (dtype) {
      case BOOL, UINT8 -> "UnsignedByte";
      case INT8 -> "Byte";
      case INT16 -> "Short";
      case UINT16, FLOAT16, BFLOAT16 -> "UnsignedShort";
      case INT32, UINT32 -> "Int";
      case INT64, UINT64 -> "Long";
      case FLOAT32 -> "Float";
      case FLOAT64 -> "Double";
    };
  }

  @Override
  public String kernel(int number, int buffers, int groupSize, String body) {
    StringBuilder pointers = new StringBuilder();
    for (int i = 0; i < buffers; i++) {
      pointers.append("  long b%1$s = buffers[%1$s];\n".formatted(i));
    }
    return "private static void %s(long table, int base, int rows, int items, int id, long[] buffers) {\n%s%s}\n"
        .formatted(Dialect.kernelName(number), pointers, body);
  }

  @Override
  public String program(List<String> kernels) {
    StringBuilder calls = new StringBuilder();
    for (int i = 0; i < kernels.size(); i++) {
      calls.append(
          "  if (kernel == %s) for (int id = 0; id < ids; id++) %s(table, base, rows, items, id, buffers);\n"
              .formatted(i, Dialect.kernelName(i)));
    }
    return """
        public final class %s extends %s {
        public void run(int kernel, long table, int base, int rows, int items, int ids, long[] buffers) {
        %s}
        %s}
        """
        .formatted(CLASS_NAME, JavaKernels.class.getName(), calls, String.join("", kernels));
  }
}
