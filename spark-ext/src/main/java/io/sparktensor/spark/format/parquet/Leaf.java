package io.sparktensor.spark.format.parquet;

import io.sparktensor.kernels.TensorException;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

/**
 * One column chunk, row by row. A row is a binary value or a list of numbers.
 *
 * <p>Parquet stores an entry for each element, and one for a row that has none. An entry's
 * repetition level is 0 where a row starts, and its definition level counts the optional and
 * repeated fields on its path that are present.
 */
final class Leaf {
  private final ColumnDescriptor column;
  private final int elementLevel;
  private final Pages pages;
  private final Values values;
  private Runs repetitions = new Runs(ByteBuffer.allocate(0), 0);
  private Runs definitions = repetitions;
  private long leftInChunk;
  private int leftInPage;

  Leaf(ColumnDescriptor column, Pages pages, long entries) {
    this.column = column;
    this.pages = pages;
    this.values = new Values(column);
    this.leftInChunk = entries;
    boolean optional = column.getPrimitiveType().isRepetition(Type.Repetition.OPTIONAL);
    this.elementLevel = column.getMaxDefinitionLevel() - (optional ? 1 : 0);
  }

  /** No row has more elements than this. */
  long entriesLeft() {
    return leftInChunk;
  }

  /** Tells whether the next row's value or list, or the struct around it, is NULL. */
  boolean isNull() throws IOException {
    if (!hasEntry() || repetitions.peek() != 0) {
      throw new TensorException("its pages do not hold the rows that the footer claims");
    }
    boolean list = column.getMaxRepetitionLevel() > 0;
    return definitions.peek() < (list ? elementLevel - 1 : column.getMaxDefinitionLevel());
  }

  /** Returns null for NULL, or a view that is good until the next call. */
  @Nullable ByteBuffer readBinary() throws IOException {
    ByteBuffer value = isNull() ? null : values.readBinary();
    skip(1);
    return value;
  }

  /**
   * Appends a list's elements to {@code target}, and returns their number, 0 for NULL. If they do
   * not fit, they are only counted, and the rest of the chunk cannot be read.
   */
  long readList(int width, ByteBuffer target) throws IOException {
    if (isNull() || definitions.peek() < elementLevel) {
      skip(1);
      return 0;
    }
    int room = target.remaining() / width;
    long count = 0;
    do {
      if (definitions.peek() != column.getMaxDefinitionLevel()) {
        throw new TensorException(
            "element %s of a tensor's data or shape is NULL".formatted(count));
      }
      int equal = Math.min(repetitions.equalCount(), definitions.equalCount());
      int step = count == 0 ? 1 : Math.min(leftInPage, equal);
      count += step;
      if (count <= room) {
        values.readNumbers(step, width, target);
      }
      skip(step);
    } while (hasEntry() && repetitions.peek() != 0);
    return count;
  }

  private void skip(int entries) {
    repetitions.skip(entries);
    definitions.skip(entries);
    leftInPage -= entries;
    leftInChunk -= entries;
  }

  private boolean hasEntry() throws IOException {
    while (leftInPage == 0 && leftInChunk > 0) {
      Pages.Page page = pages.next();
      PageHeader header = page.header();
      switch (header.getType()) {
        case DICTIONARY_PAGE ->
            values.startDictionary(
                page.bytes(), header.getDictionary_page_header().getNum_values());
        case DATA_PAGE -> start(header.getData_page_header(), page.bytes());
        case DATA_PAGE_V2 -> start(header.getData_page_header_v2(), page.bytes());
        case INDEX_PAGE -> {}
      }
    }
    return leftInPage > 0;
  }

  private void start(DataPageHeader header, ByteBuffer bytes) throws IOException {
    repetitions =
        prefixed(bytes, column.getMaxRepetitionLevel(), header.getRepetition_level_encoding());
    definitions =
        prefixed(bytes, column.getMaxDefinitionLevel(), header.getDefinition_level_encoding());
    startValues(bytes, header.getEncoding(), header.getNum_values());
  }

  private void start(DataPageHeaderV2 header, ByteBuffer bytes) throws IOException {
    repetitions =
        levels(bytes, column.getMaxRepetitionLevel(), header.getRepetition_levels_byte_length());
    definitions =
        levels(bytes, column.getMaxDefinitionLevel(), header.getDefinition_levels_byte_length());
    startValues(bytes, header.getEncoding(), header.getNum_values());
  }

  private void startValues(ByteBuffer bytes, org.apache.parquet.format.Encoding encoding, int count)
      throws IOException {
    if (count < 0 || count > leftInChunk) {
      throw new TensorException(
          "a page claims %s values, but the footer leaves %s".formatted(count, leftInChunk));
    }
    values.startPage(bytes, Encoding.valueOf(encoding.name()), count);
    leftInPage = count;
  }

  private static Runs prefixed(
      ByteBuffer bytes, int highest, org.apache.parquet.format.Encoding encoding) {
    if (highest > 0 && encoding != org.apache.parquet.format.Encoding.RLE) {
      throw new TensorException("a page's levels are encoded as " + encoding + ", not RLE");
    }
    return levels(bytes, highest, highest == 0 ? 0 : bytes.getInt());
  }

  private static Runs levels(ByteBuffer bytes, int highest, int length) {
    ByteBuffer levels = bytes.duplicate();
    levels.limit(bytes.position(bytes.position() + length).position());
    return new Runs(levels, BytesUtils.getWidthFromMaxInt(highest));
  }
}
