package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Product;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;

/**
 * A matrix product on a CPU. A tile's sums are arrays; four rows of the right side at a time are
 * copied into arrays too, and added to each line's sums in a loop that compilers vectorise.
 */
record BlockedProduct(ProductTiles tiling) implements Schedule {
  private static final int DEPTH = 4;

  @Override
  public int lanes(int pass) {
    return tiling.tiles();
  }

  @Override
  public int span(int pass) {
    return tiling.span();
  }

  @Override
  public Term items(int pass, Stage stage, Sizes sizes) {
    return span(pass) > 1 ? tiling.items(stage, sizes) : Term.index(1);
  }

  @Override
  public void emit(int pass, KernelScope walk, Term item) {
    if (span(pass) > 1) {
      emit(walk, tiling.tile(walk, item));
    } else {
      walk.code()
          .loop(tiling.items(walk.stage(), walk.sizes()), i -> emit(walk, tiling.tile(walk, i)));
    }
  }

  private void emit(KernelScope walk, ProductTiles.Tile tile) {
    Code code = walk.code();
    Product product = (Product) walk.stage().root();
    Scalar stored = Scalar.holding(product.dtype());
    Scalar type = product.isDeep() ? Scalar.DOUBLE : stored;
    Term first = tile.firstColumn();
    Term width =
        ProductLine.columns(walk.stage(), walk.sizes())
            .minus(first)
            .min(Term.index(tiling.width()));
    Code.Array sums = code.array(type, tiling.height(), tiling.width());
    Code.Array right = code.array(type, DEPTH, tiling.width());
    ProductLine any = tile.line().apply(Term.index(0));
    code.loop(
        Term.index(0),
        ProductLine.depth(walk.stage(), walk.sizes()),
        Term.index(DEPTH),
        k -> {
          code.loop(
              width,
              j -> {
                for (int step = 0; step < DEPTH; step++) {
                  Term at = Term.index(step);
                  code.set(right, any.paddedRight(k.plus(at), first.plus(j)).to(type), at, j);
                }
              });
          code.loop(
              tile.lines(),
              i -> {
                ProductLine line = tile.line().apply(i);
                code.loop(
                    width,
                    j -> {
                      Term sum = code.get(sums, i, j);
                      for (int step = 0; step < DEPTH; step++) {
                        Term at = Term.index(step);
                        sum =
                            ProductLine.multiplyAdd(
                                line.paddedLeft(k.plus(at)).to(type), code.get(right, at, j), sum);
                      }
                      code.set(sums, sum, i, j);
                    });
              });
        });
    code.loop(
        tile.lines(),
        i -> {
          ProductLine line = tile.line().apply(i);
          code.loop(width, j -> line.store(first.plus(j), code.get(sums, i, j).to(stored)));
        });
  }
}
