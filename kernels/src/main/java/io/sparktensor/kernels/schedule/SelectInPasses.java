package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Select;
import io.sparktensor.kernels.ir.Term;
import java.util.function.Function;

/**
 * Selects in long lanes on a GPU: a search for each element of the result, and a pass that stores.
 */
record SelectInPasses(RadixPasses radix) implements Schedule {
  @Override
  public int passes() {
    return radix.passes() + 1;
  }

  @Override
  public int lanes(int pass) {
    return pass < radix.passes() ? GROUP_SIZE : 1;
  }

  @Override
  public Term items(int pass, Stage stage, Sizes sizes) {
    Term searches = sizes.elements(stage.root());
    return pass < radix.passes()
        ? radix.items(
            pass, searches, Lane.sourceLength(stage, sizes, ((Select) stage.root()).axis()))
        : searches;
  }

  @Override
  public boolean hasPartials() {
    return true;
  }

  @Override
  public long partialBytes(Stage stage, Sizes sizes) {
    return sizes.elements(stage.root()).number() * RadixPasses.SELECTOR_BYTES;
  }

  @Override
  public void emit(int pass, KernelScope walk, Term item) {
    int axis = ((Select) walk.stage().root()).axis();
    Term ranks = walk.sizes().lengths(walk.stage().root()).get(axis);
    Function<Term, RadixPasses.Search> numbered =
        number -> {
          Lane lane = new Lane(walk, axis, number.over(ranks));
          return new RadixPasses.Search(
              lane,
              lane.readSecond(number.remainder(ranks)),
              walk.code()
                  .text(
                      walk.partials(
                          number, Term.integer(Scalar.LONG, RadixPasses.SELECTOR_BYTES))));
        };
    if (pass < radix.passes()) {
      radix.emit(
          pass, walk.code(), item, Lane.sourceLength(walk.stage(), walk.sizes(), axis), numbered);
    } else {
      RadixPasses.Search search = numbered.apply(item);
      search.lane().store(item.remainder(ranks), radix.found(walk.code(), search));
    }
  }
}
