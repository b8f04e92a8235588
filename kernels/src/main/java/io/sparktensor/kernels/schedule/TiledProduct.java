package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Product;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * A matrix product on a GPU. A group of 16 by 16 work-items computes a square tile, each holding
 * blocks of 4 by 4 sums in registers. Slices of both sides, 16 deep, pass through local memory, and
 * the next are fetched while these are multiplied.
 */
record TiledProduct(ProductTiles tiling) implements Schedule {
  private static final int SIDE = ProductSum.BLOCK;
  private static final int BLOCK = 4;

  @Override
  public int lanes(int pass) {
    return GROUP_SIZE * tiling.tiles();
  }

  @Override
  public int span(int pass) {
    return tiling.span();
  }

  @Override
  public Term items(int pass, Stage stage, Sizes sizes) {
    return tiling.items(stage, sizes);
  }

  @Override
  public void emit(int pass, KernelScope walk, Term item) {
    new Writer(walk, tiling.tile(walk, item), tiling.width()).write();
  }

  /** An element that this work-item brings from global memory to its place in a slice. */
  private record Fetch(Code.Array slice, Term depth, Term place, UnaryOperator<Term> read) {}

  private static final class Writer {
    private final KernelScope walk;
    private final Code code;
    private final ProductTiles.Tile tile;
    private final int size;
    private final int each;
    private final Term own;
    private final Term x;
    private final Term y;
    private final Code.Array left;
    private final Code.Array right;
    private final List<ProductSum> sums = new ArrayList<>();

    Writer(KernelScope walk, ProductTiles.Tile tile, int size) {
      this.walk = walk;
      this.code = walk.code();
      this.tile = tile;
      this.size = size;
      this.each = size / SIDE;
      this.own = code.placeInGroup();
      this.x = own.remainder(Term.index(SIDE));
      this.y = own.over(Term.index(SIDE));
      Scalar type = Scalar.holding(walk.stage().root().dtype());
      // The extra block keeps a slice's rows in different banks.
      this.left = code.sharedArray(type, SIDE, size + BLOCK);
      this.right = code.sharedArray(type, SIDE, size + BLOCK);
      for (int i = 0; i < each * each; i++) {
        sums.add(new ProductSum(walk));
      }
    }

    void write() {
      List<Fetch> fetches = fetches();
      List<Code.Variable> fetched =
          fetches.stream().map(fetch -> code.variable(fetch.read().apply(fetch.depth()))).toList();
      code.loop(
          Term.index(0),
          ProductLine.depth(walk.stage(), walk.sizes()),
          Term.index(SIDE),
          k -> {
            for (int i = 0; i < fetches.size(); i++) {
              Fetch fetch = fetches.get(i);
              code.set(fetch.slice(), code.read(fetched.get(i)), fetch.depth(), fetch.place());
            }
            code.barrier();
            for (int i = 0; i < fetches.size(); i++) {
              Fetch fetch = fetches.get(i);
              code.assign(
                  fetched.get(i), fetch.read().apply(k.plus(Term.index(SIDE)).plus(fetch.depth())));
            }
            code.unrolled(SIDE, this::multiply);
            sums.forEach(ProductSum::endBlock);
            code.barrier();
          });
      store();
    }

    /** Neighbouring work-items fetch neighbouring memory. */
    private List<Fetch> fetches() {
      List<Fetch> fetches = new ArrayList<>();
      ProductLine any = tile.line().apply(Term.index(0));
      boolean transposed =
          ((Product) walk.stage().root()).right() == Product.Right.SHARED_TRANSPOSED;
      for (int i = 0; i < each; i++) {
        Term place = y.plus(Term.index((long) i * SIDE));
        fetches.add(new Fetch(left, x, place, tile.line().apply(place)::paddedLeft));
        Term flat = own.plus(Term.index((long) i * GROUP_SIZE));
        Term column = transposed ? place : flat.remainder(Term.index(size));
        fetches.add(
            new Fetch(
                right,
                transposed ? x : flat.over(Term.index(size)),
                column,
                k -> any.paddedRight(k, tile.firstColumn().plus(column))));
      }
      return fetches;
    }

    private void multiply(Term k) {
      List<Term> columns = new ArrayList<>();
      for (int j = 0; j < each; j++) {
        columns.add(code.get(right, k, place(x, j)));
      }
      for (int i = 0; i < each; i++) {
        Term factor = code.get(left, k, place(y, i));
        for (int j = 0; j < each; j++) {
          sums.get(i * each + j).add(factor, columns.get(j));
        }
      }
    }

    private void store() {
      Term columns = ProductLine.columns(walk.stage(), walk.sizes());
      for (int i = 0; i < each; i++) {
        ProductLine line = tile.line().apply(place(y, i));
        for (int j = 0; j < each; j++) {
          Term column = tile.firstColumn().plus(place(x, j));
          Term sum = sums.get(i * each + j).result();
          code.when(
              place(y, i).less(tile.lines()).and(column.less(columns)),
              () -> line.store(column, sum));
        }
      }
    }

    /** Returns where in the tile a work-item's line or column number {@code i} is. */
    private static Term place(Term workItem, int i) {
      return workItem
          .times(Term.index(BLOCK))
          .plus(Term.index((long) i / BLOCK * BLOCK * SIDE + i % BLOCK));
    }
  }
}
