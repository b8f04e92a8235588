package io.sparktensor.spark.format.hdf5;

import static io.sparktensor.spark.format.hdf5.Fields.skip;
import static io.sparktensor.spark.format.hdf5.Fields.u8;
import static io.sparktensor.spark.format.hdf5.Fields.unsigned;
import static io.sparktensor.spark.format.hdf5.Fields.view;

import io.jhdf.Utils;
import io.jhdf.object.datatype.FixedPoint;
import io.jhdf.object.datatype.FloatingPoint;
import io.sparktensor.kernels.DType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a datatype message says.
 *
 * @param name the dtype's, or a word for elements that a tensor cannot hold
 * @param flags their meaning depends on the class
 */
record ElementType(
    int typeClass, int flags, long bytes, String name, @Nullable DType dtype, ByteOrder order) {
  static final int INTEGER = 0;
  static final int FLOAT = 1;
  static final int STRING = 3;
  static final int BIT_FIELD = 4;
  static final int ENUM = 8;
  static final int VARIABLE_LENGTH = 9;

  private static final int VAX_ORDER = 64;
  private static final int IMPLIED_LEADING_ONE = 2;

  private static final List<String> CLASS_NAMES =
      List.of(
          "integer",
          "float",
          "time",
          "string",
          "bit field",
          "opaque",
          "compound",
          "reference",
          "enum",
          "variable-length",
          "array",
          "complex");

  /** Leaves the buffer after a number's type, and anywhere within another's. */
  static ElementType read(ByteBuffer message) {
    ByteBuffer head = view(message);
    int first = u8(head);
    int typeClass = first & 15;
    int flags = (int) unsigned(head, 3);
    long bytes = unsigned(head, 4);
    if (typeClass == ENUM && (head.get(head.position()) & 15) == INTEGER) {
      ElementType base = read(head);
      boolean isBool = base.bytes == 1 && (flags & 0xFFFF) == 2 && namesBools(head, first >> 4);
      return isBool ? new ElementType(ENUM, flags, 1, "bool", DType.BOOL, base.order) : base;
    }
    DType dtype =
        switch (typeClass) {
          case INTEGER, BIT_FIELD -> integer(new FixedPoint(message));
          case FLOAT -> (flags & VAX_ORDER) == 0 ? real(new FloatingPoint(message)) : null;
          default -> null;
        };
    String name;
    if (dtype != null) {
      name = dtype.toString();
    } else if (typeClass <= FLOAT) {
      name = "non-standard %s of %s bytes".formatted(CLASS_NAMES.get(typeClass), bytes);
    } else {
      name =
          CLASS_NAMES.get(typeClass == VARIABLE_LENGTH && (flags & 15) == 1 ? STRING : typeClass);
    }
    return new ElementType(
        typeClass,
        flags,
        bytes,
        name,
        dtype,
        (flags & 1) == 0 ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
  }

  boolean isText() {
    return name.equals("string");
  }

  /** h5py stores a bool as an enum of FALSE and TRUE. */
  private static boolean namesBools(ByteBuffer members, int version) {
    int start = members.position();
    List<String> names = new ArrayList<>();
    for (int i = 0; i < 2; i++) {
      names.add(Utils.readUntilNull(members));
      skip(members, version < 3 ? (start - members.position()) & 7 : 0);
    }
    return Set.of("FALSE0", "TRUE1")
        .equals(new HashSet<>(List.of(names.get(0) + u8(members), names.get(1) + u8(members))));
  }

  private static @Nullable DType integer(FixedPoint type) {
    if (type.getBitOffset() != 0 || type.getBitPrecision() != (long) Byte.SIZE * type.getSize()) {
      return null;
    }
    return switch (type.getSize()) {
      case 1, 2, 4, 8 -> DType.of((type.isSigned() ? "int" : "uint") + type.getBitPrecision());
      default -> null;
    };
  }

  private static @Nullable DType real(FloatingPoint type) {
    int exponent = type.getExponentSize();
    DType dtype =
        switch (exponent) {
          case 5 -> DType.FLOAT16;
          case 8 -> type.getSize() == 2 ? DType.BFLOAT16 : DType.FLOAT32;
          case 11 -> DType.FLOAT64;
          default -> null;
        };
    if (dtype == null || dtype.bytes() != type.getSize()) {
      return null;
    }
    int sign = Byte.SIZE * dtype.bytes() - 1;
    boolean isIeee =
        type.getSignLocation() == sign
            && type.getExponentLocation() == sign - exponent
            && type.getExponentBias() == (1 << (exponent - 1)) - 1
            && type.getMantissaLocation() == 0
            && type.getMantissaSize() == sign - exponent
            && type.getMantissaNormalization() == IMPLIED_LEADING_ONE;
    return isIeee ? dtype : null;
  }
}
