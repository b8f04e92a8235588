package io.sparktensor.spark.format;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.twelvemonkeys.imageio.metadata.Entry;
import io.sparktensor.gpu.bytes.ByteSlice;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.npy.StoredArray;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The safetensors format: a length, a JSON header, and the arrays' bytes end to end. */
final class Safetensors implements ArrayFile {
  /** Enough for 100,000 arrays. */
  private static final int MAX_HEADER_BYTES = 16 << 20;

  private static final Map<String, DType> DTYPES =
      Map.ofEntries(
          Map.entry("BOOL", DType.BOOL),
          Map.entry("I8", DType.INT8),
          Map.entry("I16", DType.INT16),
          Map.entry("I32", DType.INT32),
          Map.entry("I64", DType.INT64),
          Map.entry("U8", DType.UINT8),
          Map.entry("U16", DType.UINT16),
          Map.entry("U32", DType.UINT32),
          Map.entry("U64", DType.UINT64),
          Map.entry("F16", DType.FLOAT16),
          Map.entry("BF16", DType.BFLOAT16),
          Map.entry("F32", DType.FLOAT32),
          Map.entry("F64", DType.FLOAT64));

  private static final ObjectMapper JSON =
      JsonMapper.builder()
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .build();

  private final ByteSource data;
  private final long dataStart;
  private final @Nullable String version;
  private final List<Entry> entries = new ArrayList<>();

  /**
   * The format has no magic, but its header is a JSON object. Pixels may look like the start of
   * one, so its length must also be less than 4 GiB, which no other format's first bytes are.
   */
  static boolean recognizes(ByteSource file) throws IOException {
    if (file.size() < Long.BYTES + 2) {
      return false;
    }
    ByteBuffer start = file.read(0, Long.BYTES + 2);
    return start.getLong() >>> Integer.SIZE == 0
        && start.get() == '{'
        && "\"} \t\r\n".indexOf(start.get()) >= 0;
  }

  Safetensors(ByteSource file) throws IOException {
    long length = file.read(0, Long.BYTES).getLong();
    if (length < 0 || length > file.size() - Long.BYTES) {
      throw new TensorException(
          "the header declares %s bytes, but only %s follow; is the file cut short?"
              .formatted(Long.toUnsignedString(length), file.size() - Long.BYTES));
    }
    if (length > MAX_HEADER_BYTES) {
      throw new TensorException(
          "a header of %s bytes is past the limit of %s".formatted(length, MAX_HEADER_BYTES));
    }
    dataStart = Long.BYTES + length;
    data = new ByteSlice(file, dataStart, file.size() - dataStart);
    JsonNode header = parse(file.read(Long.BYTES, (int) length));
    version = header.path("__metadata__").path(FormatVersion.KEY).asText(null);
    for (Map.Entry<String, JsonNode> array : header.properties()) {
      if (!array.getKey().equals("__metadata__")) {
        entries.add(entry(array.getKey(), array.getValue()));
      }
    }
    entries.sort(Comparator.comparingLong(Entry::start).thenComparingLong(Entry::length));
    requireEndToEnd();
    // An array of no bytes still needs a split to own it, so it stands at the start of the file.
    entries.replaceAll(
        entry -> entry.length() > 0 ? entry : new Entry(entry.name(), 0, 1, entry.opener()));
  }

  private static JsonNode parse(ByteBuffer header) throws IOException {
    try {
      return JSON.readTree(StandardCharsets.UTF_8.newDecoder().decode(header).toString());
    } catch (CharacterCodingException e) {
      throw new TensorException("the header is not UTF-8", e);
    } catch (JsonProcessingException e) {
      throw new TensorException("the header is not valid JSON: " + e.getOriginalMessage(), e);
    }
  }

  private Entry entry(String name, JsonNode array) {
    List<Long> offsets = lengths(name, array, "data_offsets");
    List<Long> shape = lengths(name, array, "shape");
    if (offsets.size() != 2 || offsets.get(0) > offsets.get(1)) {
      throw new TensorException(
          "array '%s' has data_offsets %s, not a start and an end".formatted(name, offsets));
    }
    long start = offsets.get(0);
    long bytes = offsets.get(1) - start;
    if (offsets.get(1) > data.size()) {
      throw new TensorException(
          "array '%s' ends at byte %s of the data, but there are only %s; is the file cut short?"
              .formatted(name, offsets.get(1), data.size()));
    }
    String written = array.path("dtype").asText();
    DType dtype = DTYPES.get(written);
    if (dtype != null) {
      BigInteger declared =
          shape.stream()
              .map(BigInteger::valueOf)
              .reduce(BigInteger.valueOf(dtype.bytes()), BigInteger::multiply);
      if (!declared.equals(BigInteger.valueOf(bytes))) {
        throw new TensorException(
            "array '%s' is %s %s, which takes %s bytes, but its data_offsets %s give %s"
                .formatted(name, dtype, shape, declared, offsets, bytes));
      }
    }
    Opener opener =
        () -> {
          if (dtype == null) {
            throw new TensorException(
                "dtype '" + written + "' is not supported; option name picks the arrays to read");
          }
          return new StoredArray(
              dtype, shape, ByteOrder.LITTLE_ENDIAN, false, new ByteSlice(data, start, bytes), 0);
        };
    return new Entry(name, dataStart + start, bytes, opener);
  }

  private static List<Long> lengths(String name, JsonNode array, String field) {
    JsonNode list = array.path(field);
    if (!list.isArray() || list.size() > 64) {
      throw new TensorException(
          "array '%s' needs %s, as a list of at most 64 integers".formatted(name, field));
    }
    List<Long> lengths = new ArrayList<>();
    for (JsonNode length : list) {
      if (!length.isIntegralNumber() || !length.canConvertToLong() || length.asLong() < 0) {
        throw new TensorException(
            "array '%s' has '%s' in its %s".formatted(name, length.asText(), field));
      }
      lengths.add(length.asLong());
    }
    return lengths;
  }

  /** The format allows neither overlaps nor bytes that belong to no array. */
  private void requireEndToEnd() {
    long end = dataStart;
    for (Entry entry : entries) {
      if (entry.start() != end) {
        throw new TensorException(
            "array '%s' starts at byte %s of the data, but what precedes it ends at %s"
                .formatted(entry.name(), entry.start() - dataStart, end - dataStart));
      }
      end += entry.length();
    }
    if (end - dataStart != data.size()) {
      throw new TensorException(
          "the arrays take %s bytes, but %s follow the header"
              .formatted(end - dataStart, data.size()));
    }
  }

  @Override
  public @Nullable String version() {
    return version;
  }

  @Override
  public List<Entry> entries() {
    return entries;
  }
}
