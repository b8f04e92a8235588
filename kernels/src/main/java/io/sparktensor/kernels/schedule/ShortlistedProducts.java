package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.fusion.Position;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import io.sparktensor.kernels.ir.TopProducts;
import java.util.ArrayList;
import java.util.List;

/**
 * A work-group for each line of {@link TopProducts}, by {@code shortlist.cl}. The low bounds show
 * what the best products must reach. The columns whose high bound does are listed, a round at a
 * time, and a work-item multiplies each.
 */
record ShortlistedProducts() implements Schedule {
  private static final int LINES = 0;
  private static final int COLUMNS = 1;
  private static final int LOW = 2;
  private static final int HIGH = 3;

  /** As in {@code shortlist.cl}. Few work-items multiply, so small groups keep more at work. */
  private static final int LISTERS = 128;

  @Override
  public int groupSize(int pass) {
    return LISTERS;
  }

  @Override
  public int lanes(int pass) {
    return LISTERS;
  }

  @Override
  public Term items(int pass, Stage stage, Sizes sizes) {
    return Sizes.product(ProductLine.leading(stage, sizes));
  }

  @Override
  public void emit(int pass, KernelScope walk, Term item) {
    new Writer(walk, item).write();
  }

  private static final class Writer {
    private final KernelScope walk;
    private final Code code;
    private final TopProducts root;
    private final Term line;
    private final List<Term> leading;
    private final Term own;
    private final Term columns;
    private final Term count;

    Writer(KernelScope walk, Term line) {
      this.walk = walk;
      this.code = walk.code();
      this.root = (TopProducts) walk.stage().root();
      this.line = line;
      this.leading =
          Position.ofFlat(ProductLine.leading(walk.stage(), walk.sizes()), line).coordinates();
      this.own = code.placeInGroup();
      this.columns = walk.sizes().lengths(root.sources().get(COLUMNS)).get(0);
      this.count = ProductLine.columns(walk.stage(), walk.sizes());
    }

    void write() {
      code.line("__local Shortlist list;");
      Code.Variable low = code.variable(Term.real(Scalar.FLOAT, Double.NEGATIVE_INFINITY));
      Code.Variable high = code.variable(code.read(low));
      code.loop(
          own,
          columns,
          Term.index(LISTERS),
          column -> {
            // A NaN is left out of the first, and wins the second.
            code.assign(low, Term.math("fmax", code.read(low), read(LOW, leading, column)));
            code.assign(high, code.read(high).max(read(HIGH, leading, column)));
          });
      Term least = call(Scalar.FLOAT, "startShortlist", count, code.read(low));
      Code.Variable next = code.variable(code.read(high).less(least).select(columns, own));
      code.doWhile(
          () -> {
            enlist(next, least);
            Term listed = call(Scalar.INDEX, "countListed");
            Code.Variable product = code.variable(least.like(0));
            code.when(
                own.less(listed),
                () -> code.assign(product, product(call(Scalar.INDEX, "listedColumn"))));
            return call(Scalar.BOOL, "keepBest", count, listed, code.read(product));
          });
      code.when(
          own.less(count),
          () ->
              walk.store(
                  line.times(count).plus(own),
                  code.evaluate(Scalar.LONG, "list.entries[" + code.text(own) + "]")));
    }

    /** Lists this work-item's columns from {@code next} on, until the list is full. */
    private void enlist(Code.Variable next, Term least) {
      code.repeatWhile(
          () -> code.read(next).less(columns),
          () -> {
            Term column = code.read(next);
            code.when(
                read(HIGH, leading, column).less(least).not(),
                () -> code.line("if (!enlist(&list, %s)) break;".formatted(code.text(column))));
            code.assign(next, column.plus(Term.index(LISTERS)));
          });
    }

    /** Bounds that meet, as those of a zero vector do, are the product. */
    private Term product(Term column) {
      Term high = read(HIGH, leading, column);
      Term known = high.equalTo(read(LOW, leading, column));
      ProductSum sum = new ProductSum(code, Scalar.FLOAT, root.isDeep());
      ProductSum.addUp(
          code,
          List.of(sum),
          known.select(Term.index(0), ProductLine.depth(walk.stage(), walk.sizes())),
          k -> sum.add(read(LINES, leading, k), read(COLUMNS, List.of(column), k)));
      return known.select(high, sum.result());
    }

    private Term read(int number, List<Term> before, Term last) {
      Node source = root.sources().get(number);
      List<Term> at = new ArrayList<>(before);
      at.add(last);
      return walk.composer()
          .source(source, Position.ofCoordinates(walk.sizes().lengths(source), at));
    }

    private Term call(Scalar type, String function, Term... arguments) {
      StringBuilder call = new StringBuilder(function).append("(&list");
      for (Term argument : arguments) {
        call.append(", ").append(code.text(argument));
      }
      return code.evaluate(type, call.append(')').toString());
    }
  }
}
