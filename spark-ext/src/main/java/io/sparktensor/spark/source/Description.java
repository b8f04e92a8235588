package io.sparktensor.spark.source;

import io.sparktensor.spark.format.store.ArrayHeader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.execution.vectorized.WritableColumnVector;
import org.jspecify.annotations.Nullable;

/** An array's row under the option {@code describe}. */
final class Description {
  private Description() {}

  static SplitReader.Vectors of(TensorFileScan scan, Store store, String name) throws IOException {
    ArrayHeader array = store.entry(name).header();
    return scan.vectors(
        store.path(),
        name,
        1,
        (column, type) -> {
          OnHeapColumnVector vector = new OnHeapColumnVector(1, type);
          append(
              vector,
              switch (column) {
                case DTYPE -> array.type();
                case SHAPE -> array.shape();
                case CHUNKS -> array.chunks();
                case DIMENSIONS -> array.dimensions();
                case ATTRIBUTES -> array.attributes().toString();
                default -> throw new IllegalStateException("a description has no " + column);
              });
          return vector;
        });
  }

  private static void append(WritableColumnVector vector, @Nullable Object value) {
    if (value == null) {
      vector.appendNull();
    } else if (value instanceof Long number) {
      vector.appendLong(number);
    } else if (value instanceof List<?> list) {
      vector.appendArray(list.size());
      list.forEach(element -> append(vector.arrayData(), element));
    } else {
      byte[] text = value.toString().getBytes(StandardCharsets.UTF_8);
      vector.appendByteArray(text, 0, text.length);
    }
  }
}
