package io.sparktensor.gpu.batch;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A setting for each row: a Long, Boolean, Double, String or nested List of numbers. */
public final class ValueColumn implements Feed {
  private final List<@Nullable Object> values = new ArrayList<>();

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
}
