package io.sparktensor.spark.format.parquet;

import io.sparktensor.kernels.ir.Elements;
import java.util.Optional;
import org.apache.parquet.format.ConvertedType;
import org.apache.parquet.format.LogicalType;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.TimeUnit;
import org.apache.parquet.format.Type;

/**
 * The types of a leaf that Spark's reader lacks, at least in some versions. They are told from the
 * footer's own records, because the parquet-mr of Spark 3.5 does not know them all.
 */
public enum ExtraType {
  FLOAT16,
  TIMESTAMP_NANOS,
  TIME_MILLIS,
  TIME_MICROS,
  TIME_NANOS,
  UUID,
  /** Every value is NULL. PyArrow writes this for a column, or a list, that has no values. */
  UNTYPED,
  /** A type that is newer than parquet-mr. */
  UNRECOGNIZED;

  static Optional<ExtraType> of(SchemaElement leaf) {
    if (!leaf.isSetLogicalType()) {
      ConvertedType old = leaf.getConverted_type();
      return old == ConvertedType.TIME_MILLIS || old == ConvertedType.TIME_MICROS
          ? Optional.of(valueOf(old.name()))
          : Optional.empty();
    }
    LogicalType type = leaf.getLogicalType();
    boolean twoBytes = leaf.getType() == Type.FIXED_LEN_BYTE_ARRAY && leaf.getType_length() == 2;
    if (!type.isSet()) {
      return Optional.of(twoBytes ? FLOAT16 : UNRECOGNIZED);
    }
    return switch (type.getSetField().name()) {
      case "FLOAT16" -> Optional.of(FLOAT16);
      case "UUID" -> Optional.of(UUID);
      case "UNKNOWN" -> Optional.of(UNTYPED);
      case "TIME" -> Optional.of(time(type.getTIME().getUnit()));
      case "TIMESTAMP" ->
          Optional.of(TIMESTAMP_NANOS).filter(nanos -> type.getTIMESTAMP().getUnit().isSetNANOS());
      default -> Optional.empty();
    };
  }

  private static ExtraType time(TimeUnit unit) {
    return unit.isSetMILLIS() ? TIME_MILLIS : unit.isSetMICROS() ? TIME_MICROS : TIME_NANOS;
  }

  /** Returns a float16 as the bits of a float, and a time in microseconds, rounded down. */
  long convert(long stored) {
    return switch (this) {
      case FLOAT16 -> Float.floatToRawIntBits(Elements.halfToFloat((int) stored & 0xFFFF));
      case TIMESTAMP_NANOS, TIME_NANOS -> Math.floorDiv(stored, 1000L);
      case TIME_MILLIS -> stored * 1000;
      case TIME_MICROS, UUID, UNTYPED, UNRECOGNIZED -> stored;
    };
  }
}
