package io.sparktensor.spark.format.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.UnsupportedFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The Python tests compare dtypes and bits with xarray's. */
class DecodingTest {
  private final ObjectNode attributes = JsonNodeFactory.instance.objectNode();

  @Test
  void masksThenScales() throws IOException {
    attributes.put("_FillValue", -1).put("scale_factor", 0.1f).put("add_offset", 273f);
    ByteBuffer stored = Elements.wrap(new byte[4]).putShort((short) -1).putShort((short) 7);
    ByteBuffer decoded = read(Decoding.of(entry(DType.INT16, stored)));
    assertThat(decoded.getFloat()).isNaN();
    assertThat(decoded.getFloat()).isEqualTo(7 * 0.1f + 273f);
  }

  @Test
  void masksFloatsWhereTheyLie() throws IOException {
    attributes.putArray("missing_value").add(1e20f).add(0);
    ByteBuffer stored = Elements.wrap(new byte[12]).putFloat(1e20f).putFloat(-0f).putFloat(3);
    ByteBuffer decoded = read(Decoding.of(entry(DType.FLOAT32, stored)));
    assertThat(new float[] {decoded.getFloat(), decoded.getFloat(), decoded.getFloat()})
        .containsExactly(Float.NaN, Float.NaN, 3);
  }

  @Test
  void leavesAnArrayWithNothingToDecode() {
    attributes.put("_FillValue", Float.NaN);
    ArrayStore.Entry stored = entry(DType.FLOAT32, ByteBuffer.allocate(4));
    assertThat(Decoding.of(stored)).isSameAs(stored);
  }

  @Test
  void oddAttributesStopOnlyReading() {
    attributes.put("scale_factor", "0.01");
    ArrayStore.Entry decoded = Decoding.of(entry(DType.INT16, ByteBuffer.allocate(2)));
    assertThat(decoded.header().type()).isEqualTo("int16");
    assertThatThrownBy(() -> read(decoded))
        .hasMessageContaining("scale_factor is \"0.01\", not one number")
        .isInstanceOfSatisfying(
            TensorException.class, error -> assertThat(UnsupportedFile.caused(error)).isTrue());
  }

  private ArrayStore.Entry entry(DType dtype, ByteBuffer stored) {
    int count = stored.capacity() / dtype.bytes();
    ChunkedArray array =
        new ChunkedArray() {
          @Override
          public TensorType chunkType() {
            return new TensorType(dtype, Shape.of(count));
          }

          @Override
          public void read(long[] position, byte[] target) {
            stored.get(0, target);
          }
        };
    return new ArrayStore.Entry(
        new ArrayHeader(dtype.toString(), List.of((long) count), null, null, attributes),
        tile -> array);
  }

  private static ByteBuffer read(ArrayStore.Entry entry) throws IOException {
    try (ChunkedArray array = entry.opener().open(new long[] {1})) {
      byte[] chunk = new byte[array.chunkType().bytes()];
      array.read(new long[1], chunk);
      return Elements.wrap(chunk);
    }
  }
}
