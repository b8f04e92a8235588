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
import io.sparktensor.kernels.schedule.Schedule;
import io.sparktensor.kernels.schedule.Walk;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes a blueprint's kernels: each finds its row in the table, and then follows its schedule. */
final class ProgramWriter {
  private static final Term TABLE = Term.name(Scalar.POINTER, "table");
  private static final Term BASE = Term.name(Scalar.INDEX, "base");

  private final Blueprint blueprint;
  private final long @Nullable [] constants;
  private final Dialect dialect;

  ProgramWriter(Blueprint blueprint, long @Nullable [] constants) {
    this.blueprint = blueprint;
    this.constants = constants;
    this.dialect = blueprint.target().dialect();
  }

  Program write() {
    List<String> sources = new ArrayList<>();
    List<Program.Kernel> kernels = new ArrayList<>();
    for (Blueprint.Pass pass : blueprint.passes()) {
      KernelWriter writer = new KernelWriter(kernels.size(), pass);
      Program.Kernel kernel = writer.write();
      sources.add(
          dialect.kernel(
              kernels.size(), kernel.regions().size(), kernel.groupSize(), writer.code.toString()));
      kernels.add(kernel);
    }
    return new Program(dialect.program(sources), kernels);
  }

  private final class KernelWriter implements Composer.Row {
    private final int number;
    private final Blueprint.Pass pass;
    private final Code code = new Code(dialect);
    private final List<Region> regions = new ArrayList<>();
    private final Term entry;
    private final Term item;
    private final Sizes sizes;

    KernelWriter(int number, Blueprint.Pass pass) {
      this.number = number;
      this.pass = pass;
      Graph graph = blueprint.fusion().graph();
      Term words = Term.index(blueprint.entryWords());
      if (blueprint.target() != Target.OPENCL_GPU) {
        entry = BASE.plus(code.evaluate(Scalar.INDEX, "(int) id").times(words));
        item = Term.index(0);
      } else {
        int lanes = pass.schedule().lanes(pass.number());
        if (lanes == 1) {
          code.line("if (id >= items) return;");
        }
        Term global = code.evaluate(Scalar.INDEX, "min((int) (id / " + lanes + "), items - 1)");
        if (constants != null) {
          Term perRow =
              pass.schedule().items(pass.number(), pass.stage(), Sizes.constant(graph, constants));
          entry = BASE.plus(global.over(perRow).times(words));
          item = global.remainder(perRow);
        } else {
          Term firstItem = Term.index(blueprint.firstItemWord(this.number));
          Term rows = Term.name(Scalar.INDEX, "rows");
          entry =
              BASE.plus(
                  Term.intrinsic(
                          "rowOfItem",
                          Scalar.INDEX,
                          TABLE,
                          BASE.plus(firstItem),
                          words,
                          rows,
                          global)
                      .times(words));
          item = global.minus(word(entry.plus(firstItem), Scalar.INDEX));
        }
      }
      Term parameters = word(entry.plus(Term.index(Blueprint.PARAMETERS_WORD)), Scalar.INDEX);
      sizes =
          constants != null
              ? Sizes.constant(graph, constants)
              : new Sizes(graph, (slot, type) -> word(parameters.plus(Term.index(slot)), type));
    }

    Program.Kernel write() {
      Composer composer = new Composer(blueprint.fusion(), pass.stage(), sizes, this);
      pass.schedule()
          .emit(pass.number(), new Walk(code, pass.stage(), sizes, composer, this), item);
      int groupSize = blueprint.target() == Target.OPENCL_GPU ? Schedule.GROUP_SIZE : 1;
      return new Program.Kernel(regions, pass.schedule().lanes(pass.number()), groupSize);
    }

    @Override
    public Term pointer(Region region) {
      if (!regions.contains(region)) {
        regions.add(region);
      }
      Term offset =
          word(
              entry.plus(Term.index(blueprint.regionWord(blueprint.regions().indexOf(region)))),
              Scalar.LONG);
      return Term.name(Scalar.POINTER, "b" + regions.indexOf(region)).offset(offset);
    }

    @Override
    public Term rowValue(int slot, Scalar type) {
      return word(entry.plus(Term.index(blueprint.rowValueWord(slot))), type);
    }
  }

  private static Term word(Term index, Scalar type) {
    return Term.load(DType.INT64, TABLE, index).to(type);
  }
}
