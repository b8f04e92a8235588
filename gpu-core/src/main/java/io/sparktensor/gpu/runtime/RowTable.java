package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.batch.TensorColumn;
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
  static final class Section {
    final int base;
    final int[] items;
    private int next;

    private Section(int base, int kernels) {
      this.base = base;
      this.next = base;
      this.items = new int[kernels];
    }
  }

  private final Cut cut;
  private final List<TensorColumn> outputs;
  private final long address;
  private final long[] constantOffsets;
  private final Map<Blueprint, Section> sections = new HashMap<>();
  private int rowValue;
  private long scratch;

  /**
   * Fills {@code table}, with entries for all rows, or for only the first if all share its plan.
   * Small constants follow its words, so that they cost no transfer of their own.
   */
  RowTable(
      Cut cut,
      int entries,
      List<TensorColumn> outputs,
      List<Formula.Constant> constants,
      ArrowBuf table) {
    this.constantOffsets = constantOffsets(cut, entries, constants);
    for (int i = 0; i < constants.size(); i++) {
      Formula.TensorLiteral literal = Residents.inTable(constants.get(i));
      if (literal == null) {
        constantOffsets[i] = 0; // it has a buffer to itself
      } else {
        table.nioBuffer(constantOffsets[i], literal.type().bytes()).put(literal.data());
      }
    }
    this.cut = cut;
    this.outputs = outputs;
    this.address = table.memoryAddress();
    cut.parameterWords.forEach(
        (plan, start) -> {
          for (int i = 0; i < plan.parameters().length; i++) {
            put(start + i, plan.parameters()[i]);
          }
        });
    int base = cut.tableParameterWords;
    for (Map.Entry<Blueprint, Cut.Group> group : cut.groups.entrySet()) {
      sections.put(group.getKey(), new Section(base, group.getKey().kernels()));
      base += group.getValue().rows * group.getKey().entryWords();
    }
    for (int row = 0; row < entries; ) {
      Plan plan = cut.plans.get(row);
      Section section = section(plan.blueprint());
      int parameters = Objects.requireNonNull(cut.parameterWords.get(plan));
      for (; row < entries && cut.plans.get(row).equals(plan); row++) {
        writeEntry(row, plan, section, parameters);
      }
    }
    if (entries < cut.rows()) {
      int[] items = section(cut.plans.get(0).blueprint()).items;
      Arrays.setAll(items, kernel -> Math.multiplyExact(items[kernel], cut.rows()));
    }
  }

  static long bytes(Cut cut, int entries, List<Formula.Constant> constants) {
    return constantOffsets(cut, entries, constants)[constants.size()];
  }

  /** Returns where each constant starts, and then where the last one ends. */
  private static long[] constantOffsets(Cut cut, int entries, List<Formula.Constant> constants) {
    long[] offsets = new long[constants.size() + 1];
    offsets[0] = cut.tableBytes(entries);
    for (int i = 0; i < constants.size(); i++) {
      int bytes = Residents.inTable(constants.get(i)) == null ? 0 : constants.get(i).type().bytes();
      offsets[i + 1] = (offsets[i] + bytes + Long.BYTES - 1) & -Long.BYTES;
    }
    return offsets;
  }

  Section section(Blueprint blueprint) {
    return Objects.requireNonNull(sections.get(blueprint));
  }

  /** Returns where the part of an input that a cut uses starts, which keeps every row aligned. */
  static int start(TensorColumn input, int from) {
    return input.offset(from) & -128;
  }

  private void writeEntry(int row, Plan plan, Section section, int parameters) {
    Blueprint blueprint = plan.blueprint();
    int entry = section.next;
    put(entry + Blueprint.PARAMETERS_WORD, parameters);
    for (int i = 0; i < blueprint.regions().size(); i++) {
      Region region = blueprint.regions().get(i);
      long offset =
          switch (region.kind()) {
            case INPUT -> {
              TensorColumn input = cut.source.tensors(region.index());
              yield input.offset(cut.from + row) - start(input, cut.from);
            }
            case CONSTANT -> constantOffsets[region.index()];
            case OUTPUT -> outputs.get(region.index()).offset(row);
            case SCRATCH -> scratch + plan.scratchOffset(i);
          };
      put(entry + blueprint.regionWord(i), offset);
    }
    for (int i = 0; i < plan.rowValues().size(); i++) {
      put(entry + blueprint.rowValueWord(i), cut.rowValues[rowValue++]);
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
