package io.sparktensor.spark.rule;

import io.sparktensor.spark.shim.Scala;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import scala.Option;

/**
 * An empty table that stands in for a part of a plan while DataFrame calls build on it, since a
 * part cannot be analysed alone. Its columns are numbered after its {@code name}.
 *
 * @param values of {@code part}, one for each column
 */
record StandIn(String name, LogicalPlan part, List<? extends Expression> values) {
  Dataset<Row> table() {
    List<StructField> fields = new ArrayList<>();
    for (Expression value : values) {
      fields.add(
          DataTypes.createStructField(column(fields.size()), value.dataType(), value.nullable()));
    }
    return SparkSession.active()
        .createDataFrame(List.<Row>of(), DataTypes.createStructType(fields));
  }

  String column(int number) {
    return name + "_" + number;
  }

  /** Puts the parts in place of the tables that stood in for them. */
  static LogicalPlan replace(LogicalPlan plan, List<StandIn> standIns) {
    if (!(plan instanceof LocalRelation)) {
      return plan.mapChildren(child -> replace(child, standIns));
    }
    List<Attribute> columns = Scala.list(plan.output());
    StandIn own =
        standIns.stream()
            .filter(each -> each.column(0).equals(columns.get(0).name()))
            .findFirst()
            .orElseThrow();
    return renamed(own.values, columns, own.part);
  }

  /** Gives each value the name and the id of a column. */
  static LogicalPlan renamed(
      List<? extends Expression> values, List<Attribute> columns, LogicalPlan child) {
    return new Project(
        Scala.<NamedExpression>seq(
            IntStream.range(0, columns.size())
                .mapToObj(
                    at -> {
                      Attribute column = columns.get(at);
                      return new Alias(
                          values.get(at),
                          column.name(),
                          column.exprId(),
                          column.qualifier(),
                          Option.apply(column.metadata()),
                          Scala.seq(List.of()));
                    })
                .toList()),
        child);
  }
}
