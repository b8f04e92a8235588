package io.sparktensor.spark.format.zarr;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.UnsupportedFile;
import io.sparktensor.spark.format.store.ArrayHeader;
import io.sparktensor.spark.format.store.ArrayStore;
import io.sparktensor.spark.format.store.ChunkedArray;
import io.sparktensor.spark.format.store.Elements;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What zarr-python writes is compared in test_zarr_stores.py. */
class ZarrStoreTest {
  private static final String GROUP = "{'zarr_format': 3, 'node_type': 'group'}";
  private static final String BYTES = "{'name': 'bytes', 'configuration': {'endian': 'little'}}";

  /** A field in {@code changes} takes the place of an earlier one. */
  private static String version3(String changes) {
    return """
        {'zarr_format': 3, 'node_type': 'array', 'shape': [100], 'data_type': 'uint8',
         'chunk_grid': {'name': 'regular', 'configuration': {'chunk_shape': [1]}},
         'chunk_key_encoding': {'name': 'default'}, 'codecs': [%s], 'fill_value': 0%s}"""
        .formatted(BYTES, changes.isEmpty() ? "" : ", " + changes);
  }

  private static String version2(String changes) {
    return """
        {'zarr_format': 2, 'shape': [100], 'chunks': [1], 'dtype': '<f4', 'order': 'C',
         'compressor': null, 'filters': null, %s}"""
        .formatted(changes);
  }

  private static String grid(long length) {
    return "'chunk_grid': {'name': 'regular', 'configuration': {'chunk_shape': [%s]}}"
        .formatted(length);
  }

  private static String sharded(long length) {
    return """
        %s, 'codecs': [{'name': 'sharding_indexed', 'configuration':
         {'chunk_shape': [1], 'codecs': ['bytes'], 'index_codecs': [%s]}}]"""
        .formatted(grid(length), BYTES);
  }

  private static ArrayStore.Entry only(MemoryFolder folder) throws IOException {
    return requireNonNull(new ZarrStore(folder).find(""));
  }

  private static byte[] firstChunk(MemoryFolder folder) throws IOException {
    try (ChunkedArray array = only(folder).opener().open(new long[] {1})) {
      byte[] chunk = new byte[array.chunkType().bytes()];
      array.read(new long[] {0}, chunk);
      return chunk;
    }
  }

  @Test
  void listsOnlyGroups() throws IOException {
    MemoryFolder folder =
        new MemoryFolder()
            .with("zarr.json", GROUP)
            .with("g/zarr.json", GROUP)
            .with("g/a/zarr.json", version3(""))
            .with("g/a/c/0", "1")
            .with("stray/c/0", "1");
    ZarrStore store = new ZarrStore(folder);
    assertThat(store.names()).containsExactly("g/a");
    assertThat(store.find("g/a")).isNotNull();
    assertThat(store.find("g")).isNull();
    assertThat(folder.listed).containsExactly("", "g");
    assertThat(folder.opened).doesNotHaveDuplicates();
  }

  @Test
  void consolidatedMetadataIsAllThatIsRead() throws IOException {
    String array = version2("'fill_value': 0");
    MemoryFolder second =
        new MemoryFolder().with(".zmetadata", "{'metadata': {'g/a/.zarray': %s}}".formatted(array));
    MemoryFolder third =
        new MemoryFolder()
            .with(
                "zarr.json",
                "{'node_type': 'group', 'consolidated_metadata': {'metadata': {'g': %s, 'g/a': %s}}}"
                    .formatted(GROUP, version3("")));
    for (MemoryFolder folder : new MemoryFolder[] {second, third}) {
      ZarrStore store = new ZarrStore(folder);
      assertThat(store.names()).containsExactly("g/a");
      assertThat(store.find("g/a")).isNotNull();
      assertThat(folder.listed).isEmpty();
      assertThat(folder.opened).isSubsetOf("zarr.json", ".zmetadata");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"../x", "a/../../x", "/x", "..", ".", "a//b", "a/", "..\\x"})
  void noNameLeavesTheStore(String name) throws IOException {
    MemoryFolder folder = new MemoryFolder().with("zarr.json", GROUP);
    assertThat(new ZarrStore(folder).find(name)).isNull();
    assertThat(folder.opened).containsExactly("zarr.json");

    MemoryFolder listing =
        new MemoryFolder()
            .with(
                ".zmetadata",
                "{'metadata': {'%s/.zarray': {}}}".formatted(name.replace("\\", "\\\\")));
    assertThatThrownBy(() -> new ZarrStore(listing).names())
        .hasMessageContaining("no path within the store");
  }

  @Test
  void refusesDeepGroupsAndLargeMetadata() {
    MemoryFolder folder = new MemoryFolder();
    for (int depth = 0; depth <= 33; depth++) {
      folder.with("g/".repeat(depth) + "zarr.json", GROUP);
    }
    assertThatThrownBy(() -> new ZarrStore(folder).names()).hasMessageContaining("32 groups deep");
    folder.files.put("zarr.json", new byte[(64 << 20) + 1]);
    assertThatThrownBy(() -> new ZarrStore(folder)).hasMessageContaining("may have 64 MiB");
  }

  @ParameterizedTest
  @CsvSource(
      quoteCharacter = '"',
      textBlock =
          """
          bool,     true,                 01
          int8,     -128,                 80
          int16,    -2.0,                 feff
          int64,    9007199254740993,     0100000000002000
          uint64,   18446744073709551615, ffffffffffffffff
          float16,  'NaN',                007e
          bfloat16, 1.5,                  c03f
          float32,  NaN,                  0000c07f
          float32,  -Infinity,            000080ff
          float32,  'Infinity',           0000807f
          float32,  '0x7fc00001',         0100c07f
          float32,  -0.0,                 00000080
          float64,  '0xfff8000000000000', 000000000000f8ff
          float64,  3,                    0000000000000840
          float32,  null,                 00000000
          numpy.datetime64, 'NaT',        0000000000000080
          """)
  void aMissingChunkIsTheFillValue(String type, String fill, String hex) throws IOException {
    String array = version3("'data_type': '%s', 'fill_value': %s".formatted(type, fill));
    assertThat(firstChunk(new MemoryFolder().with("zarr.json", array)))
        .isEqualTo(HexFormat.of().parseHex(hex));
  }

  @ParameterizedTest
  @CsvSource(
      quoteCharacter = '"',
      delimiter = '|',
      textBlock =
          """
          true  | codec 'numcodecs.bz2' cannot  | 'codecs': ['bytes', 'numcodecs.bz2']
          true  | pack whole shards             | 'codecs': ['sharding_indexed', 'gzip']
          true  | type string                   | 'data_type': 'string', 'fill_value': ''
          true  | type compound                 | 'data_type': {'name': 'struct'}
          true  | chunk grid 'rectilinear'      | 'chunk_grid': {'name': 'rectilinear'}
          true  | key encoding 'hashed'         | 'chunk_key_encoding': 'hashed'
          true  | storage transformer 'offset'  | 'storage_transformers': [{'name': 'offset'}]
          true  | metadata field 'novel'        | 'novel': {}
          true  | a chunk is too large          | 'chunk_grid': {'name': 'regular', 'configuration': {'chunk_shape': [3000000000]}}
          false | is 256, but must be a value   | 'fill_value': 256
          false | is 0.5, but must be a value   | 'fill_value': 0.5
          false | lack 'bytes'                  | 'codecs': []
          false | 'gzip' does not suit          | 'codecs': ['gzip', 'bytes']
          false | endian in its metadata        | 'data_type': 'int16', 'codecs': ['bytes']
          false | chunk [0], in file c/0: it holds 1 bytes, where 2 | 'data_type': 'int16'
          false | CRC32C checksum               | 'codecs': ['bytes', 'gzip', 'crc32c']
          """)
  void describesWhatItRefusesToRead(boolean isSound, String message, String changes)
      throws IOException {
    MemoryFolder folder = new MemoryFolder().with("zarr.json", version3(changes)).with("c/0", "1");
    assertThat(only(folder).header().shape()).containsExactly(100L);
    assertThatThrownBy(() -> firstChunk(folder))
        .hasMessageContaining(message)
        .isInstanceOfSatisfying(
            TensorException.class, e -> assertThat(UnsupportedFile.caused(e)).isEqualTo(isSound));
  }

  @Test
  void refusesAnIndexPastTheLimit() {
    MemoryFolder folder = new MemoryFolder().with("zarr.json", version3(sharded(1L << 40)));
    assertThatThrownBy(() -> firstChunk(folder)).hasMessageContaining("the limit is 4194304");
  }

  @Test
  void theFillValueOfZarr2MasksOnlyBesideDimensions() throws IOException {
    MemoryFolder folder =
        new MemoryFolder()
            .with(".zarray", version2("'fill_value': 0.1"))
            .with(".zattrs", "{'low': -Infinity}");
    JsonNode attributes = only(folder).header().attributes();
    assertThat(attributes.has("_FillValue")).isFalse();
    assertThat(attributes.path("low").doubleValue()).isEqualTo(Double.NEGATIVE_INFINITY);

    ArrayHeader header = only(folder.with(".zattrs", "{'_ARRAY_DIMENSIONS': ['x']}")).header();
    assertThat(header.dimensions()).containsExactly("x");
    assertThat(header.attributes().size()).isEqualTo(1);
    assertThat(header.attributes().path("_FillValue").numberValue()).isEqualTo(0.1f);
  }

  @Test
  void readsEachByteOfAShardOnceAndKeepsFewOpen() throws IOException {
    MemoryFolder folder = new MemoryFolder().with("zarr.json", version3(sharded(2)));
    for (int shard = 0; shard < 10; shard++) {
      byte[] bytes = new byte[2 + 32];
      ByteBuffer file = Elements.wrap(bytes);
      file.put((byte) (2 * shard + 1)).put((byte) (2 * shard));
      file.putLong(1).putLong(1).putLong(0).putLong(1);
      folder.files.put("c/" + shard, bytes);
    }
    try (ChunkedArray array = only(folder).opener().open(new long[] {1})) {
      folder.bytesRead = 0;
      byte[] chunk = new byte[1];
      for (int i = 0; i < 20; i++) {
        // Two shards take turns.
        int position = i / 4 * 4 + i % 2 * 2 + i / 2 % 2;
        array.read(new long[] {position}, chunk);
        assertThat(chunk).containsExactly(position);
        assertThat(folder.openFiles).isLessThanOrEqualTo(4);
      }
      array.read(new long[] {40}, chunk);
      array.read(new long[] {41}, chunk);
      assertThat(chunk).containsExactly(0);
    }
    assertThat(folder.bytesRead).isEqualTo(10 * 34);
    assertThat(folder.opened).doesNotHaveDuplicates();
    assertThat(folder.openFiles).isZero();
  }
}
