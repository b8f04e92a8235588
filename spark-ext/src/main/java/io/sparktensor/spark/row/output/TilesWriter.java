package io.sparktensor.spark.row.output;

import io.sparktensor.gpu.batch.TensorColumn;
import java.util.List;
import org.apache.spark.unsafe.Platform;

/** Cuts the parts of {@link Splitting#tiles} into an array of origins and tiles. */
final class TilesWriter implements ResultWriter {
  private final StructWriter tiles = new StructWriter();

  @Override
  public void write(List<TensorColumn> parts, int row, OutputRow output, int field) {
    TensorColumn whole = parts.get(0);
    TensorColumn table = parts.get(1);
    int axes = table.type(row).shape().length(0);
    TileCursor cursor = new TileCursor(whole.type(row), table.address(row), axes);
    int count = cursor.count();
    long originBytes = UnsafeLayout.arrayBytes(axes, Integer.BYTES);
    long total = UnsafeLayout.arrayBytes(count, Long.BYTES);
    for (int tile = 0; tile < count; tile++) {
      cursor.moveTo(tile);
      total += UnsafeLayout.PAIR_BYTES + originBytes + tiles.size(cursor.type());
    }
    long offset = output.reserve(field, total);
    byte[] buffer = output.buffer();
    long locators = UnsafeLayout.startArray(buffer, offset, count);
    long next = locators + (long) count * Long.BYTES;
    for (int tile = 0; tile < count; tile++) {
      cursor.moveTo(tile);
      long tileBytes = tiles.size(cursor.type());
      long bytes = UnsafeLayout.PAIR_BYTES + originBytes + tileBytes;
      Platform.putLong(
          buffer, locators + (long) tile * Long.BYTES, OutputRow.locator(next - offset, bytes));
      long origin = UnsafeLayout.startPair(buffer, next, originBytes, tileBytes);
      UnsafeLayout.putIntegers(buffer, origin, cursor.origin());
      cursor.copy(
          whole.address(row), buffer, tiles.start(cursor.type(), buffer, origin + originBytes));
      next += bytes;
    }
  }
}
