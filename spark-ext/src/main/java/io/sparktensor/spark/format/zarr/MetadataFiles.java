package io.sparktensor.spark.format.zarr;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.UnsupportedFile;
import io.sparktensor.spark.format.store.Folder;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A store's JSON files, by key. Each is fetched once, as long as they are small. */
final class MetadataFiles {
  private static final int MAX_BYTES = 64 << 20;
  private static final int MAX_KEPT_BYTES = 2 << 20;

  /** About how much larger a parsed file is than its text. */
  private static final int TREE_RATIO = 8;

  /** Python writes NaN and Infinity bare. */
  private static final ObjectMapper JSON =
      JsonMapper.builder()
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .build();

  private final Folder folder;
  private final Map<String, JsonNode> kept = new HashMap<>();
  private long fetchedBytes;
  private boolean isConsolidated;

  MetadataFiles(Folder folder) {
    this.folder = folder;
  }

  /** Takes these copies for all the files that there are. A key is a name plus {@code suffix}. */
  void consolidate(JsonNode copies, String suffix) {
    copies.properties().forEach(copy -> kept.put(copy.getKey() + suffix, copy.getValue()));
    isConsolidated = true;
  }

  boolean isConsolidated() {
    return isConsolidated;
  }

  /** Returns every key, if the metadata is consolidated. */
  Set<String> keys() {
    return kept.keySet();
  }

  /** Returns null if there is no such file. */
  @Nullable JsonNode read(String key) throws IOException {
    if (isConsolidated || kept.containsKey(key)) {
      return kept.get(key);
    }
    try (ByteSource file = folder.open(key)) {
      if (file == null) {
        return null;
      }
      if (file.size() > MAX_BYTES) {
        throw UnsupportedFile.of(
            "%s has %s bytes; metadata may have %s MiB"
                .formatted(key, file.size(), MAX_BYTES >> 20));
      }
      UnsupportedFile.requireRoom(TREE_RATIO * file.size(), "parsing " + key);
      JsonNode node = parse(key, file.read(0, (int) file.size()).array());
      if (fetchedBytes < MAX_KEPT_BYTES) {
        kept.put(key, node);
      }
      fetchedBytes += file.size();
      return node;
    }
  }

  private static JsonNode parse(String key, byte[] text) {
    JsonNode node;
    try {
      node = JSON.readTree(text);
    } catch (IOException e) {
      String cause = e instanceof JacksonException bad ? bad.getOriginalMessage() : e.getMessage();
      throw new TensorException("%s is not JSON: %s".formatted(key, cause), e);
    }
    if (!node.isObject()) {
      throw new TensorException(key + " does not hold a JSON object");
    }
    return node;
  }
}
