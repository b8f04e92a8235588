package io.sparktensor.spark.format.parquet;

import io.sparktensor.kernels.TensorException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

/**
 * One column chunk, row by row. A row is a binary value or lists of numbers.
 *
 * <p>Parquet stores an entry for each element, and one for a row that has none. An entry's
 * repetition level is 0 where a row starts, and else the depth of the list that it adds to. Its
 * definition level counts the optional and repeated fields on its path that are present.
 */
final class Leaf {
  private final ColumnDescriptor column;

  /** For each level of lists, the definition level of an entry that is in such a list. */
  private final int[] listLevels;

  private final Pages pages;
  private final ChunkValues values;
  private HybridRuns repetitions = new HybridRuns(ByteBuffer.allocate(0), 0);
  private HybridRuns definitions = repetitions;
  private long leftInChunk;
  private int leftInPage;

  Leaf(MessageType schema, Pages pages) {
    this.column = pages.column();
    this.pages = pages;
    this.values = new ChunkValues(column);
    this.leftInChunk = pages.chunk().getValueCount();
    String[] path = column.getPath();
    this.listLevels =
        IntStream.rangeClosed(1, path.length)
            .mapToObj(length -> Arrays.copyOf(path, length))
            .filter(prefix -> schema.getType(prefix).isRepetition(Type.Repetition.REPEATED))
            .mapToInt(schema::getMaxDefinitionLevel)
            .toArray();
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
    return definitions.peek()
        < (listLevels.length > 0 ? listLevels[0] - 1 : column.getMaxDefinitionLevel());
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
    if (isNull()) {
      skip(1);
      return 0;
    }
    return skipIfEmpty(0) ? 0 : readElements(width, target);
  }

  /** Passes the list of an axis that starts here, if it has no entries. */
  boolean skipIfEmpty(int axis) {
    if (definitions.peek() < listLevels[axis] - 1) {
      throw new TensorException("a tensor cannot hold a NULL list");
    }
    boolean empty = definitions.peek() < listLevels[axis];
    if (empty) {
      skip(1);
    }
    return empty;
  }

  /** Tells whether the list of an axis, of which an entry was just read, has another. */
  boolean continues(int axis) throws IOException {
    return hasEntry() && repetitions.peek() == axis + 1;
  }

  /** As {@link #readList}, for an innermost list that starts here and is not empty. */
  long readElements(int width, ByteBuffer target) throws IOException {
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
    } while (continues(listLevels.length - 1));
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
      Page page = pages.next();
      if (page.isDictionary()) {
        values.startDictionary(page.values(), page.count());
      } else {
        repetitions = HybridRuns.levels(page.repetitions(), column.getMaxRepetitionLevel());
        definitions = HybridRuns.levels(page.definitions(), column.getMaxDefinitionLevel());
        values.startPage(page.values(), page.encoding(), page.count());
        leftInPage = page.count();
      }
    }
    return leftInPage > 0;
  }
}
