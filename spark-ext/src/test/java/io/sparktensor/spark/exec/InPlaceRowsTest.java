package io.sparktensor.spark.exec;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.spark.testing.Queries;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.junit.jupiter.api.Test;

/** Rows that are built around a result in its own buffer. */
class InPlaceRowsTest {
  /** Row {@code id} is id, id + 1, ... of a length that is sometimes odd, or NULL. */
  private static final String FLIPPED =
      "tensor_flip(tensor(IF(id % 7 = 3, NULL, sequence(id, id + 199 + id % 3)), 'int32'))";

  private static Dataset<Row> select(String columns) {
    return Queries.session().sql("SELECT " + columns + " FROM range(0, 40, 1, 1)");
  }

  private static void assertFlipped(Row row, int field, int id) {
    if (id % 7 == 3) {
      assertThat(row.isNullAt(field)).isTrue();
      return;
    }
    int length = 200 + id % 3;
    ByteBuffer expected = ByteBuffer.allocate(4 * length).order(ByteOrder.LITTLE_ENDIAN);
    IntStream.range(0, length).forEach(i -> expected.putInt(id + length - 1 - i));
    assertThat(row.getStruct(field).<Integer>getList(1)).containsExactly(length);
    assertThat(row.getStruct(field).<byte[]>getAs(2)).isEqualTo(expected.array());
  }

  @Test
  void everyRowIsWholeWhateverSurroundsItsTensor() {
    List<Row> rows =
        select(
                FLIPPED
                    + ", repeat('x', INT(id * id)), tensor_item(tensor_max("
                    + FLIPPED
                    + "), 'int')")
            .collectAsList();
    assertThat(rows).hasSize(40);
    for (int id = 0; id < rows.size(); id++) {
      assertFlipped(rows.get(id), 0, id);
      assertThat(rows.get(id).getString(1)).isEqualTo("x".repeat(id * id));
      assertThat(rows.get(id).get(2)).isEqualTo(id % 7 == 3 ? null : id + 199 + id % 3);
    }
  }

  @Test
  void aResultInTwoColumnsIsWholeInBoth() {
    List<Row> rows = select(FLIPPED + " AS a, " + FLIPPED + " AS b").collectAsList();
    assertThat(rows).hasSize(40);
    for (int id = 0; id < rows.size(); id++) {
      assertFlipped(rows.get(id), 0, id);
      assertFlipped(rows.get(id), 1, id);
    }
  }

  @Test
  void onlyTheFirstRowOfABatchIsCopiedToTheHeap() {
    Dataset<Row> query = select("id, tensor_flip(tensor(sequence(id, id + 99)))");
    assertThat(
            query
                .queryExecution()
                .toRdd()
                .toJavaRDD()
                .filter(row -> ((UnsafeRow) row).getBaseObject() != null)
                .count())
        .isEqualTo(1);
  }
}
