package io.sparktensor.spark.source;

import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

final class Tables {
  private Tables() {}

  /** Returns the path of a file that one of the {@code make.py} scripts wrote. */
  static String resource(String name) {
    return Path.of(URI.create(Tables.class.getResource("/" + name).toString())).toString();
  }

  /** Returns a line for each column, with its name, type and values. */
  static List<String> describe(Dataset<Row> table) {
    String[] names = table.columns();
    List<Row> rows =
        table
            .selectExpr(Stream.of(names).map("string(`%s`)"::formatted).toArray(String[]::new))
            .collectAsList();
    List<String> columns = new ArrayList<>();
    for (int column = 0; column < names.length; column++) {
      StringJoiner values = new StringJoiner(" | ");
      for (Row row : rows) {
        values.add(row.getString(column));
      }
      String type = table.schema().apply(column).dataType().catalogString();
      columns.add("%s %s: %s".formatted(names[column], type, values));
    }
    return columns;
  }
}
