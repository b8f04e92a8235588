package io.sparktensor.spark.catalyst.plan;

import io.sparktensor.spark.catalyst.interop.Scala;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Offset;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionByExpression;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import scala.collection.immutable.Seq;

/** Drops the columns that lifting left unread, and merges the projections that it stacked. */
final class Trimming {
  private Trimming() {}

  static LogicalPlan apply(LogicalPlan plan) {
    return trim(plan, plan.outputSet());
  }

  private static LogicalPlan trim(LogicalPlan plan, AttributeSet needed) {
    if (!plan.exists(node -> node instanceof TensorProject)) {
      return plan;
    }
    if (plan instanceof Project project) {
      return projection(project.projectList(), project.child(), needed);
    }
    if (plan instanceof TensorProject project) {
      return projection(project.columns(), project.child(), needed);
    }
    if (plan instanceof Aggregate || plan instanceof Expand) {
      return plan.mapChildren(child -> trim(child, plan.references()));
    }
    boolean passesColumns =
        plan instanceof Filter
            || plan instanceof Sort
            || plan instanceof RepartitionByExpression
            || plan instanceof GlobalLimit
            || plan instanceof LocalLimit
            || plan instanceof Offset;
    return passesColumns
        ? plan.mapChildren(child -> trim(child, needed.$plus$plus(plan.references())))
        : plan.mapChildren(Trimming::apply);
  }

  private static LogicalPlan projection(
      Seq<NamedExpression> all, LogicalPlan child, AttributeSet needed) {
    List<NamedExpression> columns = Scala.list(all);
    columns.removeIf(column -> !needed.contains(column));
    AttributeSet read = Expressions.project(columns, child).references();
    LogicalPlan input = trim(child, read);
    if (columns.equals(Scala.list(input.output()))) {
      return input;
    }
    if (input instanceof TensorProject lower) {
      List<NamedExpression> merged = Merging.merge(columns, lower);
      if (merged != null) {
        return new TensorProject(Scala.seq(merged), lower.child());
      }
    }
    if (columns.stream().allMatch(column -> TensorProject.call(column) == null)) {
      return Expressions.project(columns, input);
    }
    // A scan reads every column unless a projection of Spark's own stands on it.
    List<Attribute> used = Scala.list(input.output());
    if (used.removeIf(column -> !read.contains(column))) {
      input = Expressions.project(used, input);
    }
    return new TensorProject(Scala.seq(columns), input);
  }
}
