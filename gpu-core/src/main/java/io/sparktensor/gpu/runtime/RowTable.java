package io.sparktensor.gpu.runtime;

import io.sparktensor.kernels.dialect.JavaKernels;
import io.sparktensor.kernels.fusion.Region;
import io.sparktensor.kernels.plan.Blueprint;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.kernels.plan.Plan;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.arrow.memory.ArrowBuf;

/**
 * Writes the table that tells kernels each row's offsets and numbers, as {@link Blueprint} lays it
 * out.
 */
final class RowTable {
  /** Where one group's entries are, and how many items each of its kernels has. */
  static final class TableSection {
    final int base;
    final int[] items;
    private int next;

    private TableSection(int base, int kernels) {
      this.base = base;
      this.next = base;
      this.items = new int[kernels];
    }
  }

  private final JobRows rows;
  private final long address;
  private final long[] constantOffsets;
  private final Map<Blueprint, TableSection> sections = new HashMap<>();
  private int rowValue;
  private long scratch;

  /**
   * Fills {@code table}, with entries for all rows, or for only the first if all share its plan.
   * Small constants follow its words, so that they cost no transfer of their own.
   */
  RowTable(JobRows rows, int entries, Map<Region, JobBuilder.Placed> columns, ArrowBuf table) {
    List<Formula.Constant> constants = rows.constants;
    this.constantOffsets = constantOffsets(rows, entries);
    for (int i = 0; i < constants.size(); i++) {
      Formula.TensorLiteral literal = DeviceConstantCache.inTable(constants.get(i));
      if (literal == null) {
        constantOffsets[i] = 0; // it has a buffer to itself
      } else {
        table.nioBuffer(constantOffsets[i], literal.type().bytes()).put(literal.data());
      }
    }
    this.rows = rows;
    this.address = table.memoryAddress();
    rows.parameterWords.forEach(
        (plan, start) -> {
          for (int i = 0; i < plan.parameters().length; i++) {
            put(start + i, plan.parameters()[i]);
          }
        });
    int base = rows.tableParameterWords;
    for (Map.Entry<Blueprint, JobRows.LaunchGroup> group : rows.groups.entrySet()) {
      sections.put(group.getKey(), new TableSection(base, group.getKey().kernels()));
      base += group.getValue().rows * group.getKey().entryWords();
    }
    for (int row = 0; row < entries; ) {
      Plan plan = rows.plans.get(row);
      TableSection section = section(plan.blueprint());
      int parameters = Objects.requireNonNull(rows.parameterWords.get(plan));
      JobBuilder.Placed[] placed =
          plan.blueprint().regions().stream().map(columns::get).toArray(JobBuilder.Placed[]::new);
      for (; row < entries && rows.plans.get(row).equals(plan); row++) {
        writeEntry(row, plan, section, parameters, placed);
      }
    }
    if (entries < rows.rows()) {
      int[] items = section(rows.plans.get(0).blueprint()).items;
      Arrays.setAll(items, kernel -> Math.multiplyExact(items[kernel], rows.rows()));
    }
  }

  static long bytes(JobRows rows, int entries) {
    return constantOffsets(rows, entries)[rows.constants.size()];
  }

  /** Returns where each constant starts, and then where the last one ends. */
  private static long[] constantOffsets(JobRows rows, int entries) {
    List<Formula.Constant> constants = rows.constants;
    long[] offsets = new long[constants.size() + 1];
    offsets[0] = rows.tableBytes(entries);
    for (int i = 0; i < constants.size(); i++) {
      int bytes =
          DeviceConstantCache.inTable(constants.get(i)) == null
              ? 0
              : constants.get(i).type().bytes();
      offsets[i + 1] = (offsets[i] + bytes + Long.BYTES - 1) & -Long.BYTES;
    }
    return offsets;
  }

  TableSection section(Blueprint blueprint) {
    return Objects.requireNonNull(sections.get(blueprint));
  }

  private void writeEntry(
      int row, Plan plan, TableSection section, int parameters, JobBuilder.Placed[] placed) {
    Blueprint blueprint = plan.blueprint();
    int entry = section.next;
    put(entry + Blueprint.PARAMETERS_WORD, parameters);
    for (int i = 0; i < blueprint.regions().size(); i++) {
      Region region = blueprint.regions().get(i);
      long offset =
          switch (region.kind()) {
            case INPUT, OUTPUT -> placed[i].offset(row);
            case CONSTANT -> constantOffsets[region.index()];
            case SCRATCH -> scratch + plan.scratchOffset(i);
          };
      put(entry + blueprint.regionWord(i), offset);
    }
    for (int i = 0; i < plan.rowValues().size(); i++) {
      put(entry + blueprint.rowValueWord(i), rows.rowValues[rowValue++]);
    }
    for (int kernel = 0; kernel < section.items.length; kernel++) {
      put(entry + blueprint.firstItemWord(kernel), section.items[kernel]);
      section.items[kernel] = Math.addExact(section.items[kernel], plan.items(kernel));
    }
    scratch += plan.scratchBytes();
    section.next += blueprint.entryWords();
  }

  private void put(int word, long value) {
    JavaKernels.storeLong(address, word, value);
  }
}
