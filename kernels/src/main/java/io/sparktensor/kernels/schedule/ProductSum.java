package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.ir.Product;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import java.util.Collection;
import java.util.function.Consumer;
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
    this(
        walk.code(),
        Scalar.holding(walk.stage().root().dtype()),
        ((Product) walk.stage().root()).isDeep());
  }

  ProductSum(Code code, Scalar type, boolean deep) {
    Term zero = Term.integer(type, 0);
    this.code = code;
    this.sum = code.variable(zero);
    this.total = deep ? code.variable(zero) : null;
  }

  /** Loops over the depth, where {@code step} adds to each of the sums, and ends their blocks. */
  static void addUp(Code code, Collection<ProductSum> sums, Term depth, Consumer<Term> step) {
    Term block = sums.iterator().next().total != null ? Term.index(BLOCK) : depth;
    code.loop(
        Term.index(0),
        depth,
        block,
        first -> {
          code.loop(first, first.plus(depth.minus(first).min(block)), Term.index(1), step);
          sums.forEach(ProductSum::endBlock);
        });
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
