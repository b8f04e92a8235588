package io.sparktensor.spark.format.write;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.github.luben.zstd.ZstdCompressCtx;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.store.Elements;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * An array of a Zarr 3 store that is being written.
 *
 * @param dtype null for strings
 */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
public record ZarrOutputArray(
    String name,
    @Nullable DType dtype,
    long[] shape,
    int[] chunks,
    List<String> dimensions,
    ObjectNode attributes,
    Compression compression)
    implements Serializable {
  private static final String FILL_VALUE = "_FillValue";
  private static final int ZSTD_LEVEL = 3;

  /** That of {@link GZIPOutputStream}. */
  private static final int GZIP_LEVEL = 6;

  public static void checkDtype(DType dtype) {
    if (dtype == DType.BFLOAT16) {
      throw new TensorException(
          "zarr has no bfloat16; use tensor_cast to float32, or format arrow or safetensors");
    }
  }

  /** Returns the number of chunks along each axis. */
  public long[] grid() {
    long[] grid = new long[shape.length];
    Arrays.setAll(grid, axis -> Math.floorDiv(shape[axis] - 1, (long) chunks[axis]) + 1);
    return grid;
  }

  /** Returns the path, in the store, of the chunk that starts at {@code origin}. */
  public String chunkKey(long[] origin) {
    StringBuilder key = new StringBuilder(name).append("/c");
    for (int axis = 0; axis < origin.length; axis++) {
      key.append('/').append(origin[axis] / chunks[axis]);
    }
    return key.toString();
  }

  /** Returns the bytes of the element that stands where nothing was written. */
  public byte[] fillElement(DType type) {
    long bits =
        switch (type) {
          case FLOAT16 -> 0x7e00;
          case FLOAT32 -> Float.floatToRawIntBits(Float.NaN);
          case FLOAT64 -> Double.doubleToRawLongBits(Double.NaN);
          case BOOL -> 0;
          default -> integerFill().asLong();
        };
    return Elements.of(type, bits);
  }

  /** Gaps among integers read as missing if the attributes name a number for that. */
  private JsonNode integerFill() {
    JsonNode given = attributes.path(FILL_VALUE);
    return given.isIntegralNumber() ? given : attributes.numberNode(0);
  }

  public byte[] pack(byte[] chunk) throws IOException {
    switch (compression) {
      case ZSTD -> {
        try (ZstdCompressCtx zstd = new ZstdCompressCtx()) {
          return zstd.setLevel(ZSTD_LEVEL).setChecksum(true).compress(chunk);
        }
      }
      case GZIP -> {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream gzip = new GZIPOutputStream(packed, 1 << 16)) {
          gzip.write(chunk);
        }
        return packed.toByteArray();
      }
      default -> {
        return chunk;
      }
    }
  }

  /** Returns the array's {@code zarr.json}. */
  ObjectNode metadata() {
    ObjectNode array = JsonNodeFactory.instance.objectNode();
    array.put("zarr_format", 3).put("node_type", "array");
    Arrays.stream(shape).forEach(array.putArray("shape")::add);
    array.put("data_type", dtype == null ? "string" : dtype.toString());
    Arrays.stream(chunks)
        .forEach(configure(array.putObject("chunk_grid"), "regular").putArray("chunk_shape")::add);
    configure(array.putObject("chunk_key_encoding"), "default").put("separator", "/");
    ObjectNode stored = attributes.deepCopy();
    if (dtype == null) {
      array.put("fill_value", "");
    } else if (dtype == DType.BOOL) {
      array.put("fill_value", false);
    } else if (dtype.isFloat()) {
      array.put("fill_value", "NaN");
      encodeFillValue(stored);
    } else {
      array.set("fill_value", integerFill());
    }
    addCodecs(array.putArray("codecs"));
    array.set("attributes", stored);
    dimensions.forEach(array.putArray("dimension_names")::add);
    return array;
  }

  /** Of floats in Zarr 3, xarray takes this attribute only as a double's bytes in Base64. */
  private static void encodeFillValue(ObjectNode attributes) {
    JsonNode given = attributes.path(FILL_VALUE);
    if (given.isNumber() || given.asText().matches("NaN|-?Infinity")) {
      byte[] bytes = Elements.wrap(new byte[Double.BYTES]).putDouble(given.asDouble()).array();
      attributes.put(FILL_VALUE, Base64.getEncoder().encodeToString(bytes));
    }
  }

  private void addCodecs(ArrayNode codecs) {
    if (dtype == null) {
      configure(codecs.addObject(), "vlen-utf8");
    } else {
      configure(codecs.addObject(), "bytes").put("endian", "little");
    }
    if (compression == Compression.ZSTD) {
      configure(codecs.addObject(), "zstd").put("level", ZSTD_LEVEL).put("checksum", true);
    } else if (compression == Compression.GZIP) {
      configure(codecs.addObject(), "gzip").put("level", GZIP_LEVEL);
    }
  }

  private static ObjectNode configure(ObjectNode extension, String name) {
    return extension.put("name", name).putObject("configuration");
  }
}
