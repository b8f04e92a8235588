package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Term;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * For a matrix product too narrow for tiles: an item for each {@code width} neighbouring elements
 * of the result, whose additions need not wait for each other. Places past a line's end repeat its
 * last.
 */
record ProductPerOutput(int width) implements Schedule {
  @Override
  public Term items(int pass, Stage stage, Sizes sizes) {
    return Sizes.product(ProductLine.leading(stage, sizes)).times(across(stage, sizes));
  }

  private Term across(Stage stage, Sizes sizes) {
    Term columns = ProductLine.columns(stage, sizes);
    return width == 1 ? columns : columns.overRoundingUp(Term.index(width));
  }

  @Override
  public void emit(int pass, KernelScope walk, Term item) {
    Code code = walk.code();
    Term across = across(walk.stage(), walk.sizes());
    ProductLine line = new ProductLine(walk, item.over(across));
    Term last = ProductLine.columns(walk.stage(), walk.sizes()).minus(Term.index(1));
    Map<Term, ProductSum> sums = new LinkedHashMap<>();
    for (int i = 0; i < width; i++) {
      Term column = item.remainder(across).times(Term.index(width)).plus(Term.index(i));
      sums.put(i == 0 ? column : column.min(last), new ProductSum(walk));
    }
    ProductSum.addUp(
        code,
        sums.values(),
        ProductLine.depth(walk.stage(), walk.sizes()),
        k -> sums.forEach((column, sum) -> sum.add(line.left(k), line.right(k, column))));
    sums.forEach((column, sum) -> line.store(column, sum.result()));
  }
}
