package io.sparktensor.spark.rule;

import io.sparktensor.spark.expression.Expressions;
import io.sparktensor.spark.expression.TensorCall;
import io.sparktensor.spark.shim.Scala;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.BaseEvalPython;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Offset;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionByExpression;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import scala.collection.Seq;

/** Drops the columns that lifting left unread, and merges the projections that it stacked. */
final class PruneProjections {
  private PruneProjections() {}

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
            || plan instanceof BaseEvalPython
            || plan instanceof GlobalLimit
            || plan instanceof LocalLimit
            || plan instanceof Offset;
    return passesColumns
        ? plan.mapChildren(child -> trim(child, needed.$plus$plus(plan.references())))
        : plan.mapChildren(PruneProjections::apply);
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
      List<NamedExpression> merged = MergeProjections.merge(columns, lower);
      if (merged != null) {
        return TensorProject.of(merged, lower.child());
      }
    }
    if (columns.stream().allMatch(column -> TensorCall.of(column) == null)) {
      return Expressions.project(columns, input);
    }
    if (input instanceof Project lower && onlyPasses(columns, lower)) {
      columns.replaceAll(ColumnDefinitions.of(lower.projectList(), any -> true)::inColumn);
      return withCalls(columns, lower.child());
    }
    return withCalls(columns, input);
  }

  /**
   * Tells whether what a projection computes, such as a grouping key, only passes by the calls. It
   * can then be computed beside them, which spares the projection's copy of every tensor.
   */
  private static boolean onlyPasses(List<NamedExpression> columns, Project lower) {
    List<NamedExpression> computing = new ArrayList<>(columns);
    computing.removeIf(column -> column instanceof Attribute);
    AttributeSet read = Expressions.project(computing, lower).references();
    List<NamedExpression> aliases = Scala.list(lower.projectList());
    aliases.removeIf(column -> column instanceof Attribute);
    return !aliases.isEmpty()
        && aliases.stream().noneMatch(read::contains)
        && lower
            .expressions()
            .forall(column -> column.deterministic() && !Expressions.hasCall(column));
  }

  private static TensorProject withCalls(List<NamedExpression> columns, LogicalPlan child) {
    AttributeSet read = Expressions.project(columns, child).references();
    return TensorProject.of(columns, Expressions.pruned(child, read));
  }
}
