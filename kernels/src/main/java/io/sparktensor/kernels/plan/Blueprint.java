package io.sparktensor.kernels.plan;

import io.sparktensor.kernels.fusion.Fusion;
import io.sparktensor.kernels.fusion.Graph;
import io.sparktensor.kernels.fusion.Region;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.schedule.Schedule;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/**
 * Stages with their schedules: what the rows of one launch share.
 *
 * <p>It also lays out the table, which is 64-bit words. A row's entry holds where its plan's
 * parameters are, then its byte offset in each region's buffer, its row values, and the number of
 * its first item in each kernel.
 */
public final class Blueprint {
  /** Equal for blueprints that give the same program on one device. */
  public record Key(Graph.Structure structure, List<Schedule> schedules) {}

  /** One kernel: a pass of a stage's schedule. */
  record Pass(Stage stage, Schedule schedule, int number) {}

  public static final int PARAMETERS_WORD = 0;

  private final Target target;
  private final Fusion fusion;
  private final Key key;
  private final List<Pass> passes = new ArrayList<>();
  private final List<Region> regions;

  Blueprint(Target target, Fusion fusion, List<Schedule> schedules) {
    this.target = target;
    this.fusion = fusion;
    this.key = new Key(fusion.graph().structure(), schedules);
    Set<Region> used = new LinkedHashSet<>();
    fusion.graph().nodes().stream().map(fusion::region).filter(Objects::nonNull).forEach(used::add);
    for (int i = 0; i < schedules.size(); i++) {
      Stage stage = fusion.stages().get(i);
      for (int pass = 0; pass < schedules.get(i).passes(); pass++) {
        passes.add(new Pass(stage, schedules.get(i), pass));
      }
      if (schedules.get(i).hasPartials()) {
        used.add(stage.partials());
      }
    }
    this.regions = List.copyOf(used);
  }

  public Key key() {
    return key;
  }

  public List<Region> regions() {
    return regions;
  }

  public int kernels() {
    return passes.size();
  }

  public int regionWord(int region) {
    return 1 + region;
  }

  public int rowValueWord(int slot) {
    return regionWord(regions.size()) + slot;
  }

  public int firstItemWord(int kernel) {
    return rowValueWord(fusion.graph().rowValues().size()) + kernel;
  }

  public int entryWords() {
    return firstItemWord(kernels());
  }

  /** Writes the program for rows of any sizes. */
  public Program program() {
    return new ProgramWriter(this, null, false).write();
  }

  /**
   * Writes the program for rows of one plan only, with its sizes as constants. If they are {@code
   * packed} end to end in each buffer, it takes its offsets from the first row's entry alone.
   */
  public Program programFor(Plan plan, boolean packed) {
    return new ProgramWriter(this, plan, packed).write();
  }

  Target target() {
    return target;
  }

  Fusion fusion() {
    return fusion;
  }

  List<Pass> passes() {
    return passes;
  }
}
