package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.ir.Product;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import org.jspecify.annotations.Nullable;

/**
 * One element of a {@link Product}, as it is added up. In a deep one, each {@link #BLOCK} of
 * products moves to a second variable, and what that rounds away starts the next block. So length
 * costs no accuracy, and no float64 is needed, which most GPUs are slow at.
 */
final class ProductSum {
  static final int BLOCK = 16;

  private final Code code;
  private final Code.Variable sum;
  private final Code.@Nullable Variable total;

  ProductSum(KernelScope walk) {
    Product product = (Product) walk.stage().root();
    Term zero = Term.integer(Scalar.holding(product.dtype()), 0);
    this.code = walk.code();
    this.sum = code.variable(zero);
    this.total = product.isDeep() ? code.variable(zero) : null;
  }

  void add(Term x, Term y) {
    code.assign(sum, ProductLine.multiplyAdd(x, y, code.read(sum)));
  }

  void endBlock() {
    if (total == null) {
      return;
    }
    Term before = code.read(total);
    Term block = code.read(sum);
    Term after = before.plus(block);
    // Knuth's two-sum. Beside an infinity the error is NaN, and means nothing.
    Term ofBlock = after.minus(before);
    Term error = before.minus(after.minus(ofBlock)).plus(block.minus(ofBlock));
    code.assign(sum, error.isFinite().select(error, error.like(0)));
    code.assign(total, after);
  }

  /** The last block must have ended. */
  Term result() {
    return code.read(total == null ? sum : total);
  }
}
