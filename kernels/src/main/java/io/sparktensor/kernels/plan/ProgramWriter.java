package io.sparktensor.kernels.plan;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.dialect.Dialect;
import io.sparktensor.kernels.fusion.Composer;
import io.sparktensor.kernels.fusion.Graph;
import io.sparktensor.kernels.fusion.Region;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import io.sparktensor.kernels.schedule.KernelScope;
import io.sparktensor.kernels.schedule.Schedule;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes a blueprint's kernels: each finds its row in the table, and then follows its schedule. */
final class ProgramWriter {
  private static final Term TABLE = Term.name(Scalar.POINTER, "table");
  private static final Term BASE = Term.name(Scalar.INDEX, "base");

  private final Blueprint blueprint;
  private final long @Nullable [] constants;
  private final @Nullable Plan packed;
  private final Dialect dialect;

  ProgramWriter(Blueprint blueprint, @Nullable Plan plan, boolean packed) {
    this.blueprint = blueprint;
    this.constants = plan == null ? null : plan.parameters();
    this.packed = packed ? plan : null;
    this.dialect = blueprint.target().dialect();
  }

  Program write() {
    List<String> sources = new ArrayList<>();
    List<Program.Kernel> kernels = new ArrayList<>();
    for (Blueprint.Pass pass : blueprint.passes()) {
      KernelWriter writer = new KernelWriter(kernels.size(), pass);
      Program.Kernel kernel = writer.write();
      sources.add(
          writer.code.procedures()
              + dialect.kernel(
                  kernels.size(),
                  kernel.regions().size(),
                  kernel.groupSize(),
                  writer.code.toString()));
      kernels.add(kernel);
    }
    return new Program(dialect.program(sources), kernels);
  }

  private final class KernelWriter {
    private final int number;
    private final Blueprint.Pass pass;
    private final Graph graph = blueprint.fusion().graph();
    private final Term words = Term.index(blueprint.entryWords());
    private final Code code;
    private final List<Region> regions = new ArrayList<>();

    KernelWriter(int number, Blueprint.Pass pass) {
      this.number = number;
      this.pass = pass;
      this.code = new Code(dialect, Dialect.kernelName(number));
    }

    Program.Kernel write() {
      Schedule schedule = pass.schedule();
      int lanes = schedule.lanes(pass.number());
      int groupSize = blueprint.target().isGpu() ? schedule.groupSize(pass.number()) : 1;
      int span = schedule.span(pass.number());
      KernelScope.Located start;
      if (span > 1) {
        start =
            new KernelScope.Located(
                walk(Term.index(0)), code.evaluate(Scalar.INDEX, "(int) (id / " + groupSize + ")"));
      } else if (groupSize == 1) {
        Term row = code.evaluate(Scalar.INDEX, "(int) id");
        start = new KernelScope.Located(walk(row), Term.index(0));
      } else {
        if (lanes == 1) {
          code.line("if (id >= items) return;");
        }
        start = locate(code.evaluate(Scalar.INDEX, "min((int) (id / " + lanes + "), items - 1)"));
      }
      schedule.emit(pass.number(), start.walk(), start.item());
      return new Program.Kernel(regions, span, lanes, groupSize);
    }

    private KernelScope.Located locate(Term item) {
      if (constants != null) {
        Term perRow =
            pass.schedule().items(pass.number(), pass.stage(), Sizes.constant(graph, constants));
        return new KernelScope.Located(walk(item.over(perRow)), item.remainder(perRow));
      }
      Term firstItem = Term.index(blueprint.firstItemWord(number));

      Term row =
          Term.intrinsic(
              "rowOfItem", Scalar.INDEX, TABLE, BASE.plus(firstItem), words, Dialect.ROWS, item);
      Term entry = BASE.plus(row.times(words));
      return new KernelScope.Located(
          walk(row), item.minus(word(entry.plus(firstItem), Scalar.INDEX)));
    }

    private KernelScope walk(Term rowNumber) {
      Term entry = BASE.plus(rowNumber.times(words));
      Term parameters = word(entry.plus(Term.index(Blueprint.PARAMETERS_WORD)), Scalar.INDEX);
      Sizes sizes =
          constants != null
              ? Sizes.constant(graph, constants)
              : new Sizes(graph, (slot, type) -> word(parameters.plus(Term.index(slot)), type))
                  .fixing(pass.schedule().fixedSizes());
      Composer.Row row = new TableRow(rowNumber, entry);
      Composer composer = new Composer(blueprint.fusion(), pass.stage(), sizes, row);
      return new KernelScope(code, pass.stage(), sizes, composer, row, this::locate);
    }

    private final class TableRow implements Composer.Row {
      private final Term row;
      private final Term entry;

      TableRow(Term row, Term entry) {
        this.row = row;
        this.entry = entry;
      }

      @Override
      public Term pointer(Region region) {
        if (!regions.contains(region)) {
          regions.add(region);
        }
        int at = blueprint.regionWord(blueprint.regions().indexOf(region));
        Term offset = word((packed == null ? entry : BASE).plus(Term.index(at)), Scalar.LONG);
        if (packed != null) {
          offset = offset.plus(row.to(Scalar.LONG).times(offset.like(packed.rowBytes(region))));
        }
        return Term.name(Scalar.POINTER, "b" + regions.indexOf(region)).offset(offset);
      }

      @Override
      public Term rowValue(int slot, Scalar type) {
        return word(entry.plus(Term.index(blueprint.rowValueWord(slot))), type);
      }
    }
  }

  private static Term word(Term index, Scalar type) {
    return Term.load(DType.INT64, TABLE, index).to(type);
  }
}
