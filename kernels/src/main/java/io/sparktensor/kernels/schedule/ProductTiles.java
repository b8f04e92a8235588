package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.dialect.Dialect;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Product;
import io.sparktensor.kernels.ir.Term;
import java.util.List;
import java.util.function.Function;

/**
 * Cuts the result of a {@link Product} into tiles of {@code height} lines and {@code width}
 * columns. Where all rows share the right side, the items are lines and a tile takes them from any
 * rows, so that the batch is one product. Otherwise each tile is an item.
 *
 * @param sharedAcross how many tiles the shared side's columns make, or 0 if each row has its own
 */
record ProductTiles(int height, int width, int sharedAcross) {
  /** A tile of {@code lines} lines, at most the height. {@code line} repeats the last of them. */
  record Tile(Term lines, Function<Term, ProductLine> line, Term firstColumn) {}

  /** The sizes are constants. */
  static ProductTiles of(int height, int width, Stage stage, Sizes sizes) {
    long across = ProductLine.columns(stage, sizes).overRoundingUp(Term.index(width)).number();
    boolean shared = ((Product) stage.root()).right() != Product.Right.PER_ROW;
    return new ProductTiles(height, width, shared ? (int) across : 0);
  }

  int span() {
    return sharedAcross > 0 ? height : 1;
  }

  /** Returns how many tiles each {@link #span} of items has. */
  int tiles() {
    return Math.max(sharedAcross, 1);
  }

  Term items(Stage stage, Sizes sizes) {
    List<Term> leading = ProductLine.leading(stage, sizes);
    if (sharedAcross > 0) {
      return Sizes.product(leading);
    }
    return Sizes.product(leading.subList(0, leading.size() - 1))
        .times(down(leading))
        .times(across(stage, sizes));
  }

  Tile tile(KernelScope walk, Term number) {
    Term across = sharedAcross > 0 ? Term.index(sharedAcross) : across(walk.stage(), walk.sizes());
    Term firstColumn = number.remainder(across).times(Term.index(width));
    Term band = number.over(across);
    if (sharedAcross > 0) {
      return tile(
          band.times(Term.index(height)),
          Dialect.ITEMS,
          line -> {
            KernelScope.Located located = walk.locate().apply(line);
            return new ProductLine(located.walk(), located.item());
          },
          firstColumn);
    }
    List<Term> leading = ProductLine.leading(walk.stage(), walk.sizes());
    Term perMatrix = leading.get(leading.size() - 1);
    Term before = band.over(down(leading)).times(perMatrix);
    return tile(
        band.remainder(down(leading)).times(Term.index(height)),
        perMatrix,
        line -> new ProductLine(walk, before.plus(line)),
        firstColumn);
  }

  private Tile tile(Term first, Term end, Function<Term, ProductLine> line, Term firstColumn) {
    Term lines = end.minus(first).min(Term.index(height));
    Term last = lines.minus(Term.index(1));
    return new Tile(lines, i -> line.apply(first.plus(i.min(last))), firstColumn);
  }

  private Term down(List<Term> leading) {
    return leading.get(leading.size() - 1).overRoundingUp(Term.index(height));
  }

  private Term across(Stage stage, Sizes sizes) {
    return ProductLine.columns(stage, sizes).overRoundingUp(Term.index(width));
  }
}
