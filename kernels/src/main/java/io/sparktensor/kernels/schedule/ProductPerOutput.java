package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Product;
import io.sparktensor.kernels.ir.Term;

/** For a matrix product too narrow for tiles: a work-item for each element of the result. */
record ProductPerOutput() implements Schedule {
  @Override
  public Term items(int pass, Stage stage, Sizes sizes) {
    return sizes.elements(stage.root());
  }

  @Override
  public void emit(int pass, KernelScope walk, Term item) {
    Code code = walk.code();
    Term columns = ProductLine.columns(walk.stage(), walk.sizes());
    ProductLine line = new ProductLine(walk, item.over(columns));
    Term column = item.remainder(columns);
    ProductSum sum = new ProductSum(walk);
    Term depth = ProductLine.depth(walk.stage(), walk.sizes());
    Term block = ((Product) walk.stage().root()).isDeep() ? Term.index(ProductSum.BLOCK) : depth;
    code.loop(
        Term.index(0),
        depth,
        block,
        first -> {
          code.loop(
              first,
              first.plus(depth.minus(first).min(block)),
              Term.index(1),
              k -> sum.add(line.left(k), line.right(k, column)));
          sum.endBlock();
        });
    line.store(column, sum.result());
  }
}
