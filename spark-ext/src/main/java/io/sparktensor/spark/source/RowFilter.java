package io.sparktensor.spark.source;

import io.sparktensor.spark.format.store.Box;
import io.sparktensor.spark.format.store.TileFilter;
import io.sparktensor.spark.format.store.Tiling;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * A condition on {@code name}, {@code index} and {@code origin} that can be put to many rows at
 * once. Spark checks each row again.
 */
sealed interface RowFilter extends Serializable {
  /** Some tiles of an array, or all of them if the array has not been looked at yet. */
  record Rows(String name, @Nullable Tiling tiling, @Nullable Box tiles) {}

  /** Tells whether the condition may have this value in any of the rows. */
  boolean mayBe(boolean value, Rows rows);

  default boolean mayWant(String name) {
    return mayBe(true, new Rows(name, null, null));
  }

  default TileFilter of(String name, Tiling tiling) {
    return (wanted, tiles) -> mayBe(wanted, new Rows(name, tiling, tiles));
  }

  record And(List<RowFilter> terms) implements RowFilter {
    static final RowFilter ALL = new And(List.of());

    @Override
    public boolean mayBe(boolean value, Rows rows) {
      return value
          ? terms.stream().allMatch(term -> term.mayBe(true, rows))
          : terms.stream().anyMatch(term -> term.mayBe(false, rows));
    }
  }

  record Not(RowFilter term) implements RowFilter {
    @Override
    public boolean mayBe(boolean value, Rows rows) {
      return term.mayBe(!value, rows);
    }
  }

  /** {@code test} takes a row of the name alone. */
  record Name(Expression test) implements RowFilter {
    @Override
    public boolean mayBe(boolean value, Rows rows) {
      Object[] row = {UTF8String.fromString(rows.name)};
      return Boolean.valueOf(value).equals(test.eval(new GenericInternalRow(row)));
    }
  }

  /** The whole origin is this one. */
  record At(List<Long> origin) implements RowFilter {
    @Override
    public boolean mayBe(boolean value, Rows rows) {
      if (rows.tiles != null && rows.tiles.rank() != origin.size()) {
        return !value;
      }
      List<RowFilter> axes = new ArrayList<>();
      origin.forEach(at -> axes.add(new Among(axes.size(), new TreeMap<>(Map.of(at, at)))));
      return rows.tiles == null || new And(axes).mayBe(value, rows);
    }
  }

  /**
   * The index, or the origin on one axis, is in one of some ranges.
   *
   * @param ranges from each first number to its last
   */
  record Among(@Nullable Integer axis, NavigableMap<Long, Long> ranges) implements RowFilter {
    @Override
    public boolean mayBe(boolean value, Rows rows) {
      Tiling tiling = rows.tiling;
      Box tiles = rows.tiles;
      if (tiling == null || tiles == null || (axis != null && axis >= tiles.rank())) {
        return true;
      }
      long least = axis == null ? tiling.firstIndex(tiles) : tiling.origin(axis, tiles.start(axis));
      long most = axis == null ? tiling.lastIndex(tiles) : tiling.origin(axis, tiles.end(axis) - 1);
      Map.Entry<Long, Long> range = ranges.floorEntry(value ? most : least);
      return value
          ? range != null && range.getValue() >= least
          : range == null || range.getValue() < most;
    }
  }
}
