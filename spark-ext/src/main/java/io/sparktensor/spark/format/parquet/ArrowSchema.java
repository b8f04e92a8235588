package io.sparktensor.spark.format.parquet;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.arrow.CanonicalTensor;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import org.apache.arrow.flatbuf.Field;
import org.apache.arrow.flatbuf.KeyValue;
import org.apache.arrow.flatbuf.Message;
import org.apache.arrow.flatbuf.Schema;
import org.apache.arrow.flatbuf.Type;

/** The Arrow schema that Arrow's writers leave in a Parquet footer. */
final class ArrowSchema {
  static final String KEY = "ARROW:schema";

  private static final int CONTINUATION = -1;

  private ArrowSchema() {}

  /** Finds the tensor columns. Other fields are not parsed, so they may be of any type. */
  static Map<String, CanonicalTensor> tensors(String base64) {
    ByteBuffer bytes = ByteBuffer.wrap(Base64.getDecoder().decode(base64));
    if (bytes.getInt() == CONTINUATION) {
      bytes.getInt();
    }
    Schema schema = (Schema) Message.getRootAsMessage(bytes.slice()).header(new Schema());
    Map<String, CanonicalTensor> tensors = new HashMap<>();
    for (int ordinal = 0; ordinal < schema.fieldsLength(); ordinal++) {
      Field field = schema.fields(ordinal);
      if (isTensor(field)) {
        requireSimple(field, 2);
        CanonicalTensor.of(org.apache.arrow.vector.types.pojo.Field.convertField(field))
            .ifPresent(tensor -> tensors.put(field.name(), tensor));
      }
    }
    return tensors;
  }

  private static boolean isTensor(Field field) {
    for (int entry = 0; entry < field.customMetadataLength(); entry++) {
      KeyValue pair = field.customMetadata(entry);
      if ("ARROW:extension:name".equals(pair.key())) {
        return CanonicalTensor.FIXED.equals(pair.value())
            || CanonicalTensor.VARIABLE.equals(pair.value());
      }
    }
    return false;
  }

  /** Arrow's parser would follow a cycle of children, and allocate what a union claims. */
  private static void requireSimple(Field field, int depth) {
    if (field.childrenLength() > depth || field.typeType() == Type.Union) {
      throw new TensorException("a tensor's field is not made of lists of numbers");
    }
    for (int child = 0; child < field.childrenLength(); child++) {
      requireSimple(field.children(child), depth - 1);
    }
  }
}
