package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Product;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.TensorCores;
import io.sparktensor.kernels.ir.Term;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A product of 16-bit floats, by {@code tensor_cores.cl}. The first passes pack vectors into the
 * partials: the lines, and then the columns, unless those are a packed constant.
 */
record TensorCoreProduct(ProductTiles tiling) implements Schedule {
  /** An item packs this many elements, which fill a sector of the cache. */
  private static final int PACKED = 16;

  /** Each work-item fetches parts of this many lines, and as many columns. */
  private static final int FETCHED = 4;

  private static final int OWN_LINES = 8;
  private static final int OWN_COLUMNS = 16;

  private boolean packsColumns() {
    return tiling.sharedAcross() == 0;
  }

  private boolean multiplies(int pass) {
    return pass == passes() - 1;
  }

  @Override
  public int passes() {
    return packsColumns() ? 3 : 2;
  }

  @Override
  public int groupSize(int pass) {
    return multiplies(pass) ? TensorCores.TILE : GROUP_SIZE;
  }

  @Override
  public int lanes(int pass) {
    return multiplies(pass) ? TensorCores.TILE * tiling.tiles() : 1;
  }

  @Override
  public int span(int pass) {
    return multiplies(pass) ? tiling.span() : 1;
  }

  @Override
  public Term items(int pass, Stage stage, Sizes sizes) {
    return multiplies(pass)
        ? tiling.items(stage, sizes)
        : (pass == 0 ? lines(stage, sizes) : columns(stage, sizes)).times(packs(stage, sizes));
  }

  @Override
  public boolean hasPartials() {
    return true;
  }

  @Override
  public long partialBytes(Stage stage, Sizes sizes) {
    long vectors =
        lines(stage, sizes).number() + (packsColumns() ? columns(stage, sizes).number() : 0);
    return vectors * vectorBytes(stage, sizes).number();
  }

  private static Term lines(Stage stage, Sizes sizes) {
    return Sizes.product(ProductLine.leading(stage, sizes));
  }

  /** Returns the columns of all of a row's matrices. */
  private static Term columns(Stage stage, Sizes sizes) {
    List<Term> leading = ProductLine.leading(stage, sizes);
    return Sizes.product(leading.subList(0, leading.size() - 1))
        .times(ProductLine.columns(stage, sizes));
  }

  private static Term slices(Stage stage, Sizes sizes) {
    return ProductLine.depth(stage, sizes).overRoundingUp(Term.index(TensorCores.SLICE));
  }

  private static Term packs(Stage stage, Sizes sizes) {
    return slices(stage, sizes).times(Term.index(TensorCores.SLICE / PACKED));
  }

  private static Term vectorBytes(Stage stage, Sizes sizes) {
    return slices(stage, sizes).times(Term.index(TensorCores.SLICE * Short.BYTES));
  }

  private static Term linesOfAMatrix(KernelScope walk) {
    return walk.sizes().lengths(walk.stage().root()).get(walk.stage().root().rank() - 2);
  }

  private static Term packedLine(KernelScope walk, Term number) {
    return walk.partials(number, vectorBytes(walk.stage(), walk.sizes()).to(Scalar.LONG));
  }

  private static Term packedColumn(KernelScope walk, Term number) {
    return packedLine(walk, lines(walk.stage(), walk.sizes()).plus(number));
  }

  @Override
  public void emit(int pass, KernelScope walk, Term item) {
    Term packs = packs(walk.stage(), walk.sizes());
    if (multiplies(pass)) {
      multiply(walk, tiling.tile(walk, item));
    } else if (pass == 0) {
      Term line = item.over(packs);
      pack(
          walk,
          packedLine(walk, line),
          item.remainder(packs),
          new ProductLine(walk, line)::paddedLeft);
    } else {
      // Neighbouring work-items read neighbouring columns.
      Term columns = ProductLine.columns(walk.stage(), walk.sizes());
      Term column = item.remainder(columns);
      Term matrix = item.over(columns).over(packs);
      ProductLine first = new ProductLine(walk, matrix.times(linesOfAMatrix(walk)));
      pack(
          walk,
          packedColumn(walk, matrix.times(columns).plus(column)),
          item.over(columns).remainder(packs),
          k -> first.paddedRight(k, column));
    }
  }

  private static boolean isBfloat(KernelScope walk) {
    return ((Product) walk.stage().root()).factors() == DType.BFLOAT16;
  }

  private static void pack(KernelScope walk, Term vector, Term number, UnaryOperator<Term> read) {
    Code code = walk.code();
    String narrow = isBfloat(walk) ? "floatToBfloat" : "floatToHalf";
    code.unrolled(
        PACKED / 4,
        part -> {
          Term four = number.times(Term.index(PACKED / 4)).plus(part);
          String elements =
              IntStream.range(0, 4)
                  .mapToObj(i -> read.apply(four.times(Term.index(4)).plus(Term.index(i))))
                  .map(element -> code.text(Term.intrinsic(narrow, Scalar.INT, element)))
                  .collect(Collectors.joining(", "));
          code.line(
              "STORE_FOUR(ushort, %s, %s, %s)"
                  .formatted(code.text(vector), code.text(four), elements));
        });
  }

  private void multiply(KernelScope walk, ProductTiles.Tile tile) {
    Code code = walk.code();
    Term columns = ProductLine.columns(walk.stage(), walk.sizes());
    Code.Array vectors = code.array(Scalar.POINTER, 2 * FETCHED);
    for (int i = 0; i < FETCHED; i++) {
      Term fetched = Term.intrinsic("fetchedVector", Scalar.INDEX, Term.index(i));
      ProductLine line = tile.line().apply(fetched);
      Term column = tile.firstColumn().plus(fetched).min(columns.minus(Term.index(1)));
      code.set(vectors, packedLine(line.walk(), line.number()), Term.index(i));
      code.set(vectors, column(line, column), Term.index(FETCHED + i));
    }
    Code.Array sums = code.array(Scalar.FLOAT, OWN_LINES, OWN_COLUMNS);
    code.line("DECLARE_STAGES(stages);");
    code.line(
        "multiplyTile(stages, (__global const uchar **) %s, %s, %s, %s);"
            .formatted(
                vectors.name(),
                code.text(slices(walk.stage(), walk.sizes())),
                isBfloat(walk),
                sums.name()));
    code.unrolled(
        OWN_LINES,
        i -> {
          Term place = Term.intrinsic("tileLine", Scalar.INDEX, i);
          String store =
              "storeRuns(%s, %s, %s[%s]);"
                  .formatted(
                      code.text(tile.line().apply(place).result(tile.firstColumn())),
                      code.text(columns.minus(tile.firstColumn())),
                      sums.name(),
                      code.text(i));
          code.when(place.less(tile.lines()), () -> code.line(store));
        });
  }

  /** Returns where a packed column of a line's matrix is. */
  private Term column(ProductLine line, Term column) {
    KernelScope walk = line.walk();
    if (packsColumns()) {
      Term matrix = line.number().over(linesOfAMatrix(walk));
      return packedColumn(
          walk, matrix.times(ProductLine.columns(walk.stage(), walk.sizes())).plus(column));
    }
    return walk.composer()
        .pointer(walk.stage().root().sources().get(1))
        .offset(column.times(vectorBytes(walk.stage(), walk.sizes())));
  }
}
