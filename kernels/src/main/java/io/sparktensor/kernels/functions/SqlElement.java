package io.sparktensor.kernels.functions;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import java.util.Arrays;
import java.util.Locale;

/** The SQL types that elements can be handed over as. */
public enum SqlElement {
  BOOLEAN(DType.BOOL, "boolean"),
  TINYINT(DType.INT8, "byte"),
  SMALLINT(DType.INT16, "short"),
  INT(DType.INT32, "integer"),
  BIGINT(DType.INT64, "long"),
  FLOAT(DType.FLOAT32, "real"),
  DOUBLE(DType.FLOAT64, "double");

  private final DType dtype;
  private final String alias;

  SqlElement(DType dtype, String alias) {
    this.dtype = dtype;
    this.alias = alias;
  }

  /** Finds a type by its name in SQL or in NumPy. */
  public static SqlElement of(String type) {
    for (SqlElement element : values()) {
      if (element.name().equalsIgnoreCase(type)
          || element.alias.equalsIgnoreCase(type)
          || element.dtype.toString().equalsIgnoreCase(type)) {
        return element;
      }
    }
    throw new TensorException(
        "type '%s' is not one that SQL has; use one of %s"
            .formatted(type, Arrays.toString(values()).toLowerCase(Locale.ROOT)));
  }

  public DType dtype() {
    return dtype;
  }
}
