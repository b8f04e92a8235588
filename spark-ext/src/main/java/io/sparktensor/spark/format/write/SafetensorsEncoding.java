package io.sparktensor.spark.format.write;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.FormatVersion;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A safetensors file: the header's length, a JSON header, and the arrays end to end. */
public final class SafetensorsEncoding {
  private static final String METADATA = "__metadata__";
  private static final ObjectMapper JSON = new ObjectMapper();

  private SafetensorsEncoding() {}

  public static void checkName(String name) {
    if (name.equals(METADATA)) {
      throw new TensorException("safetensors keeps this name for itself; rename the column");
    }
  }

  /** Borrows {@code output}. */
  public static void write(List<OutputArray> arrays, OutputStream output) throws IOException {
    // The format allows no gaps, so only putting the widest dtypes first aligns every array.
    List<OutputArray> widestFirst = new ArrayList<>(arrays);
    widestFirst.sort(Comparator.comparingInt(array -> -array.dtype().bytes()));
    output.write(header(widestFirst));
    for (OutputArray array : widestFirst) {
      array.elements().writeTo(output);
    }
  }

  private static byte[] header(List<OutputArray> arrays) throws IOException {
    Map<String, Object> entries = new LinkedHashMap<>();
    entries.put(METADATA, FormatVersion.METADATA);
    long offset = 0;
    for (OutputArray array : arrays) {
      Map<String, Object> entry = new LinkedHashMap<>();
      entry.put("dtype", name(array.dtype()));
      entry.put("shape", array.shape());
      entry.put("data_offsets", List.of(offset, offset + array.bytes()));
      entries.put(array.name(), entry);
      offset += array.bytes();
    }
    byte[] text = JSON.writeValueAsBytes(entries);
    int length = text.length + Math.floorMod(-text.length, Long.BYTES);
    byte[] header = new byte[Long.BYTES + length];
    Arrays.fill(header, (byte) ' ');
    ByteBuffer.wrap(header).order(ByteOrder.LITTLE_ENDIAN).putLong(length).put(text);
    return header;
  }

  private static String name(DType dtype) {
    int bits = dtype.bytes() * Byte.SIZE;
    return switch (dtype) {
      case BOOL -> "BOOL";
      case INT8, INT16, INT32, INT64 -> "I" + bits;
      case UINT8, UINT16, UINT32, UINT64 -> "U" + bits;
      case FLOAT16, FLOAT32, FLOAT64 -> "F" + bits;
      case BFLOAT16 -> "BF16";
    };
  }
}
