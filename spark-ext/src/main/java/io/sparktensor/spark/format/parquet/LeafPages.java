package io.sparktensor.spark.format.parquet;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.UnsupportedFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.bytes.HeapByteBufferAllocator;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.page.DataPage;
import org.apache.parquet.column.page.DataPageV2;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.column.values.rle.RunLengthBitPackingHybridEncoder;
import org.jspecify.annotations.Nullable;

/**
 * Hands the pages of a {@link PresentedLeaf} to a decoder that knows only the common types and
 * encodings. It refuses a row that the heap cannot hold before the decoder sees it.
 */
public final class LeafPages implements PageReader {
  private static final BytesInput NONE = BytesInput.from(new byte[0]);

  private final ColumnDescriptor stored;
  private final ColumnDescriptor shown;
  private final @Nullable ExtraType conversion;
  private final Pages pages;
  private final RowSizes sizes;
  private @Nullable DictionaryPage dictionary;
  private @Nullable Page waiting;

  LeafPages(PresentedLeaf leaf, Pages pages) throws IOException {
    this.stored = leaf.stored();
    this.shown = leaf.shown();
    this.conversion = leaf.conversion();
    this.pages = pages;
    this.sizes = new RowSizes(stored, pages.chunk());
    Page first = pages.next();
    if (!first.isDictionary()) {
      waiting = first;
    } else if (conversion != ExtraType.UNTYPED) {
      sizes.check(first);
      dictionary = new DictionaryPage(plainValues(first), first.count(), Encoding.PLAIN);
    }
  }

  static String part(ColumnDescriptor leaf) {
    return "column '" + leaf.getPath()[0] + "'";
  }

  /** Estimates the memory that the whole chunk takes once it is decoded. */
  public double decodedBytes() {
    return sizes.chunkBytes();
  }

  @Override
  public @Nullable DictionaryPage readDictionaryPage() {
    return dictionary;
  }

  @Override
  public long getTotalValueCount() {
    return pages.chunk().getValueCount();
  }

  @Override
  public @Nullable DataPage readPage() {
    if (waiting == null && !pages.hasNext()) {
      return null;
    }
    try {
      return CorruptionErrors.in(part(stored), this::next);
    } catch (IOException e) {
      throw ExceptionUtils.asRuntimeException(e);
    }
  }

  private DataPage next() throws IOException {
    Page page = waiting == null ? pages.next() : waiting;
    waiting = null;
    if (page.isDictionary()) {
      throw new TensorException("a dictionary follows the first page");
    }
    sizes.check(page);
    boolean untyped = conversion == ExtraType.UNTYPED;
    boolean asStored = conversion == null || (page.encoding().usesDictionary() && !untyped);
    return DataPageV2.uncompressed(
        /* rowCount= */ 0,
        /* nullCount= */ 0,
        page.count(),
        levels(
            page,
            page.repetitions(),
            stored.getMaxRepetitionLevel(),
            shown.getMaxRepetitionLevel()),
        levels(
            page,
            page.definitions(),
            stored.getMaxDefinitionLevel(),
            shown.getMaxDefinitionLevel()),
        asStored ? page.encoding() : Encoding.PLAIN,
        asStored ? bytes(page.values()) : untyped ? NONE : plainValues(page),
        /* statistics= */ null);
  }

  /** A leaf that is shown deeper than it is stored has the same levels, in more bits. */
  private static BytesInput levels(Page page, ByteBuffer levels, int highest, int highestShown)
      throws IOException {
    if (highest == highestShown) {
      return bytes(levels);
    }
    HybridRuns runs = HybridRuns.levels(levels, highest);
    var encoder =
        new RunLengthBitPackingHybridEncoder(
            BytesUtils.getWidthFromMaxInt(highestShown),
            /* initialCapacity= */ 64,
            /* pageSize= */ 1 << 20,
            new HeapByteBufferAllocator());
    for (int entry = 0; entry < page.count(); entry++) {
      encoder.writeInt(runs.peek());
      runs.skip(1);
    }
    return encoder.toBytes();
  }

  private BytesInput plainValues(Page page) throws IOException {
    if (conversion == null) {
      return bytes(page.values());
    }
    int count = page.valueCount(stored.getMaxDefinitionLevel());
    int width = ChunkValues.width(stored.getPrimitiveType());
    int shownWidth = ChunkValues.width(shown.getPrimitiveType());
    UnsupportedFile.requireRoom((long) count * shownWidth, "a page");
    ByteBuffer numbers = allocate(count, width);
    ChunkValues values = new ChunkValues(stored);
    values.startPage(page.values(), page.encoding(), page.count());
    values.readNumbers(count, width, numbers);
    ByteBuffer converted = allocate(count, shownWidth);
    for (numbers.flip(); numbers.hasRemaining(); ) {
      long value =
          conversion.convert(
              switch (width) {
                case Short.BYTES -> numbers.getShort();
                case Integer.BYTES -> numbers.getInt();
                default -> numbers.getLong();
              });
      if (shownWidth == Integer.BYTES) {
        converted.putInt((int) value);
      } else {
        converted.putLong(value);
      }
    }
    return bytes(converted.flip());
  }

  private static ByteBuffer allocate(int count, int width) {
    return ByteBuffer.allocate(Math.multiplyExact(count, width)).order(ByteOrder.LITTLE_ENDIAN);
  }

  private static BytesInput bytes(ByteBuffer buffer) {
    return BytesInput.from(
        buffer.array(), buffer.arrayOffset() + buffer.position(), buffer.remaining());
  }
}
