package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Scalar;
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
    Code.Variable sum = code.variable(Term.integer(Scalar.holding(walk.stage().root().dtype()), 0));
    code.loop(
        ProductLine.depth(walk.stage(), walk.sizes()),
        k ->
            code.assign(
                sum, ProductLine.multiplyAdd(line.left(k), line.right(k, column), code.read(sum))));
    line.store(column, code.read(sum));
  }
}
