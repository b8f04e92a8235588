package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.aggregate.GroupRuns;
import io.sparktensor.gpu.aggregate.Statistic;
import io.sparktensor.gpu.batch.ColumnLayout;
import io.sparktensor.gpu.batch.ObjectColumn;
import io.sparktensor.gpu.step.FoldStep;
import io.sparktensor.gpu.step.KernelStep;
import io.sparktensor.kernels.plan.Planner;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What one job computes, worked out before any memory is taken.
 *
 * @param kernels the rows of the job's {@link KernelStep}, which may have no formula
 * @param written where each value lies that the job writes: decoded images, and that step's results
 */
record JobPlan(JobRows kernels, Map<Integer, ColumnLayout> written, List<PlannedFold> folds) {
  /**
   * One {@link FoldStep} of the job.
   *
   * @param copies whether its input lies on the host, and has to be gathered there
   * @param rows a row for each run
   */
  record PlannedFold(FoldStep step, GroupRuns runs, boolean copies, JobRows rows) {}

  /**
   * Plans as many leading rows as the budget allows.
   *
   * @param planners that of the kernels, and then that of each fold
   */
  static JobPlan of(
      KernelStep step,
      List<FoldStep> folds,
      List<Planner> planners,
      BatchValues values,
      JobRows.Budget budget) {
    JobRows kernels = new JobRows(planners.get(0), values, budget);
    int rows = kernels.rows();
    Map<Integer, ColumnLayout> written = new TreeMap<>();
    values.images().forEach((value, images) -> written.put(value, images.layOut(rows)));
    for (int output = 0; output < step.formulas().size(); output++) {
      written.put(step.firstOutput() + output, kernels.layOut(output));
    }
    List<PlannedFold> planned = new ArrayList<>();
    for (FoldStep fold : folds) {
      ObjectColumn groups = (ObjectColumn) values.get(fold.groups());
      int output = fold.input() - step.firstOutput();
      ColumnLayout layout = written.get(fold.input());
      boolean copies = false;
      Collection<Statistic> statistics = fold.statistics().values();
      GroupRuns runs;
      if (layout != null) {
        // A kernel writes each row wherever the table says, so gathering costs nothing.
        runs =
            kernels.mayDropRows(output)
                ? GroupRuns.none(layout, groups, statistics)
                : GroupRuns.gathered(layout, groups, statistics);
        written.put(fold.input(), runs.layout());
      } else {
        ColumnLayout input = values.layout(fold.input()).layout(rows);
        runs = GroupRuns.inPlace(input, groups, statistics);
        if (runs == null) {
          runs = GroupRuns.gathered(input, groups, statistics);
          copies = true;
        }
      }
      BatchValues matrices = new BatchValues(runs.runs().size(), 1);
      matrices.put(0, runs.matrices());
      JobRows reduced = new JobRows(planners.get(1 + planned.size()), matrices, budget.forFolds());
      if (reduced.rows() < matrices.rows()) {
        return of(step, folds, planners, values, budget.withRows((rows + 1) / 2));
      }
      planned.add(new PlannedFold(fold, runs, copies, reduced));
    }
    return new JobPlan(kernels, written, planned);
  }
}
