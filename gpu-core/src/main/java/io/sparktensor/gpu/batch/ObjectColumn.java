package io.sparktensor.gpu.batch;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A Java value for each row: a number or a setting as the planner's {@code Rows} gives it, or a
 * fold's group.
 */
public record ObjectColumn(List<@Nullable Object> values) implements BatchColumn {
  public ObjectColumn() {
    this(new ArrayList<>());
  }

  public void append(@Nullable Object value) {
    values.add(value);
  }

  public Object value(int row) {
    return Objects.requireNonNull(values.get(row));
  }

  @Override
  public boolean isNull(int row) {
    return values.get(row) == null;
  }

  @Override
  public ObjectColumn slice(int from, int rows) {
    return new ObjectColumn(values.subList(from, from + rows));
  }
}
