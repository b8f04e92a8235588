package io.sparktensor.spark.format;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.npy.ArrayRows;
import io.sparktensor.gpu.npy.StoredArray;
import io.sparktensor.kernels.ir.TensorText;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A file in memory. */
public record MemorySource(ByteBuffer bytes) implements ByteSource {
  /** Returns each array's name, type and data, as the data source would read them. */
  static List<String> readAll(byte[] file) throws IOException {
    List<String> arrays = new ArrayList<>();
    try (ArrayFile opened = ArrayFile.open(new MemorySource(ByteBuffer.wrap(file)), "test")) {
      for (ArrayFile.Entry entry : opened.entries()) {
        try (StoredArray array = entry.opener().open();
            ArrayRows rows =
                new ArrayRows(
                    array, false, 1 << 20, () -> Path.of(System.getProperty("java.io.tmpdir")))) {
          ByteBuffer data = ByteBuffer.allocate(rows.type().bytes());
          rows.read(0, 1, data);
          array.source().verify();
          arrays.add(entry.name() + " " + TensorText.of(rows.type(), data.clear()));
        }
      }
    }
    return arrays;
  }

  @Override
  public long size() {
    return bytes.capacity();
  }

  @Override
  public void read(long position, ByteBuffer target) {
    target.put(bytes.slice(Math.toIntExact(position), target.remaining()));
  }

  @Override
  public long shortestRead() {
    return 512;
  }

  @Override
  public void close() {}
}
