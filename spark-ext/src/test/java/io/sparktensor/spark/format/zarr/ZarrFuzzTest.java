package io.sparktensor.spark.format.zarr;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.management.ThreadMXBean;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.ArrayFuzzTest;
import io.sparktensor.spark.format.store.ArrayStore;
import io.sparktensor.spark.format.store.ChunkedArray;
import io.sparktensor.spark.testing.Needs;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Damaged stores give a TensorException or some arrays, take little memory and leak no file. */
class ZarrFuzzTest {
  private static final int TRIALS = Integer.getInteger("fuzz.rounds", 400);
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String ODD_VALUES =
      """
      [null, true, 0, 1, 2, 3, -1, 0.5, 1e400, 2147483648, 9223372036854775807,
       99999999999999999999, "", "F", "/", ">i2", "<f16", "NaN", "0x", "start", "big", "float16",
       "bytes", "crc32c", "transpose", "sharding_indexed", "shuffle", "delta", "lz4", "group",
       [], [0], [1, 0], [[]], {}, {"name": 1}, {"id": "delta", "dtype": "<i8", "astype": "|i1"}]""";

  @ParameterizedTest
  @ValueSource(
      strings = {
        "zarr2/blosc",
        "zarr2/codecs",
        "zarr2/fortran-big-endian",
        "zarr2/xarray",
        "zarr3/codecs",
        "zarr3/groups-consolidated",
        "zarr3/sharded",
        "zarr3/sharded-missing",
        "zarr3/transposed-big-endian"
      })
  void mutationsGiveClearErrorsOnly(String sample) throws IOException {
    MemoryFolder folder = MemoryFolder.copyOf(Needs.corpus().resolve("stores/" + sample + ".zarr"));
    readCorners(folder);
    List<String> keys = folder.opened.stream().filter(folder.files::containsKey).toList();
    ThreadMXBean thread = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    Random random = new Random(sample.hashCode());
    int refused = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
      String key = keys.get(random.nextInt(keys.size()));
      byte[] sound = folder.files.getOrDefault(key, new byte[0]);
      boolean isJson = key.matches(".*(\\.z[a-z]+|\\.json)") && random.nextInt(4) > 0;
      folder.files.put(
          key, isJson ? withOddValue(sound, random) : ArrayFuzzTest.mutated(sound, random));
      long before = thread.getCurrentThreadAllocatedBytes();
      try {
        readCorners(folder);
      } catch (TensorException e) {
        assertThat(e.getMessage()).as("trial %s", trial).isNotBlank().hasSizeLessThan(1000);
        refused++;
      }
      assertThat(thread.getCurrentThreadAllocatedBytes() - before).isLessThan(16 << 20);
      assertThat(folder.openFiles).isZero();
      folder.files.put(key, sound);
    }
    assertThat(refused).isGreaterThan(TRIALS / 4);
  }

  private static void readCorners(MemoryFolder folder) throws IOException {
    ArrayStore store = new ZarrStore(folder);
    for (String name : store.names()) {
      ArrayStore.Entry entry = store.find(name);
      assertThat(entry).isNotNull();
      List<Long> shape = entry.header().shape();
      long[] position = new long[shape.size()];
      try (ChunkedArray array = entry.opener().open(position)) {
        if (array.chunkType().bytes() < 1 << 20 && !shape.contains(0L)) {
          byte[] chunk = new byte[array.chunkType().bytes()];
          array.read(position, chunk);
          for (int axis = 0; axis < position.length; axis++) {
            position[axis] = (shape.get(axis) - 1) / array.chunkType().shape().length(axis);
          }
          array.read(position, chunk);
        }
      }
    }
  }

  private static byte[] withOddValue(byte[] json, Random random) throws IOException {
    JsonNode root = JSON.readTree(json);
    List<Consumer<JsonNode>> places = new ArrayList<>();
    collect(root, places);
    JsonNode values = JSON.readTree(ODD_VALUES);
    if (!places.isEmpty()) {
      places.get(random.nextInt(places.size())).accept(values.get(random.nextInt(values.size())));
    }
    return JSON.writeValueAsBytes(root);
  }

  private static void collect(JsonNode node, List<Consumer<JsonNode>> places) {
    node.fieldNames().forEachRemaining(name -> places.add(v -> ((ObjectNode) node).set(name, v)));
    for (int i = 0; node.isArray() && i < node.size(); i++) {
      int index = i;
      places.add(value -> ((ArrayNode) node).set(index, value));
    }
    node.forEach(child -> collect(child, places));
  }
}
