package io.sparktensor.gpu.step;

import io.sparktensor.gpu.aggregate.Statistic;
import io.sparktensor.gpu.model.Model;
import io.sparktensor.gpu.model.ModelSource;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Implementation;
import io.sparktensor.kernels.functions.ModelFunctions;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.kernels.plan.FormulaSet;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;

/**
 * The steps that compute some formulas, or fold them, in the order in which they run. Calls that
 * have kernels fuse into one step. A codec or a model splits that: its argument is computed by a
 * step before it, and its result is an input of the steps after it.
 */
public final class StepList {
  private final int inputs;
  private final List<Step> steps = new ArrayList<>();
  private final List<Integer> results = new ArrayList<>();

  /** The value that holds each formula which a step has been added for. */
  private final Map<Formula, Integer> computed = new HashMap<>();

  private final IdentityHashMap<Formula, Formula> strict = new IdentityHashMap<>();
  private final IdentityHashMap<Formula, Formula> lenient = new IdentityHashMap<>();

  /** The step of each model, input and leniency. */
  private final Map<List<Object>, ModelStep> models = new HashMap<>();

  private int values;

  private StepList(int inputs) {
    this.inputs = inputs;
    this.values = inputs;
  }

  /** Returns the steps whose results are these formulas. */
  public static StepList computing(List<Formula> formulas) {
    StepList list = new StepList(FormulaSet.inputs(formulas).max().orElse(-1) + 1);
    // A result may be overwritten or outlive the batch, so even a bare input is copied.
    list.results.addAll(list.compute(formulas, list.inputs));
    return list;
  }

  /**
   * Returns the steps that add each argument to the statistic at the same position. They have no
   * results.
   *
   * @param groups the batch's last column, which holds each row's {@link GroupStates}
   */
  public static StepList folding(List<Formula> arguments, List<Statistic> statistics, int groups) {
    StepList list = new StepList(groups + 1);
    List<Integer> folded = list.compute(arguments, 0);
    Map<Integer, Map<Integer, Statistic>> byValue = new TreeMap<>();
    for (int position = 0; position < statistics.size(); position++) {
      byValue
          .computeIfAbsent(folded.get(position), any -> new TreeMap<>())
          .put(position, statistics.get(position));
    }
    byValue.forEach((value, own) -> list.steps.add(new FoldStep(value, groups, own)));
    return list;
  }

  /**
   * Returns a value, numbered {@code least} or more, for each formula. Those that have none share a
   * new step.
   */
  private List<Integer> compute(List<Formula> formulas, int least) {
    List<Formula> split = formulas.stream().map(this::split).toList();
    List<Formula> missing =
        split.stream()
            .filter(
                formula ->
                    !(formula instanceof Formula.TensorInput input && input.ordinal() >= least)
                        && !computed.containsKey(formula))
            .distinct()
            .toList();
    if (!missing.isEmpty()) {
      steps.add(new KernelStep(missing, values));
      missing.forEach(formula -> computed.put(formula, values++));
    }
    return split.stream()
        .map(formula -> computed.getOrDefault(formula, formula.ordinal()))
        .toList();
  }

  private Formula split(Formula output) {
    if (!(output instanceof Formula.Try attempt)) {
      return split(output, false);
    }
    Formula kernels = split(attempt.output(), true);
    return kernels instanceof Formula.TensorInput ? kernels : new Formula.Try(kernels);
  }

  /**
   * Adds steps for the parts of a formula that do not fuse, and returns one that reads their
   * values.
   */
  private Formula split(Formula formula, boolean isLenient) {
    IdentityHashMap<Formula, Formula> known = isLenient ? lenient : strict;
    Formula split = known.get(formula);
    if (split != null) {
      return split;
    }
    if (formula instanceof Formula.Try) {
      // The calls of one kernel either all give NULL for a bad row, or all refuse it.
      split = new Formula.TensorInput(compute(List.of(formula), 0).get(0));
    } else if (formula instanceof Formula.Call call
        && call.declaration().implementation() instanceof Implementation.Codec codec) {
      split = new Formula.TensorInput(addCodec(codec, call, isLenient));
    } else if (formula instanceof Formula.Call call
        && call.declaration().implementation() instanceof Implementation.Model) {
      split =
          call.arguments().contains(new Formula.Null())
              ? new Formula.Null()
              : new Formula.TensorInput(addPrediction(call, isLenient));
    } else {
      split = formula.mapArguments(argument -> split(argument, isLenient));
    }
    known.put(formula, split);
    return split;
  }

  private int addCodec(Implementation.Codec codec, Formula.Call call, boolean isLenient) {
    UnaryOperator<Formula> marked = formula -> isLenient ? new Formula.Try(formula) : formula;
    Integer known = computed.get(marked.apply(call));
    if (known != null) {
      return known;
    }
    List<Formula> arguments = call.arguments();
    int input = compute(List.of(marked.apply(arguments.get(0))), 0).get(0);

    steps.add(
        new HostStep(codec, input, arguments.subList(1, arguments.size()), isLenient, values));
    computed.put(marked.apply(call), values);
    return values++;
  }

  /** A wrong file or name is no row's fault, so it is an error even in a lenient call. */
  private int addPrediction(Formula.Call call, boolean isLenient) {
    List<Formula> arguments = call.arguments();
    List<Object> key = List.of(arguments.subList(0, 2), isLenient);
    try {
      ModelStep step = models.get(key);
      if (step == null) {
        step =
            addModel(
                Model.of(ModelSource.of(arguments.get(0))),
                (Formula.Sequence) arguments.get(1),
                isLenient);
        models.put(key, step);
      }
      for (Map.Entry<Integer, Formula> output : step.outputs().entrySet()) {
        if (output.getValue().equals(arguments.get(2))) {
          return output.getKey();
        }
      }
      step.outputs().put(values, arguments.get(2));
      if (arguments.get(2).ordinal() < 0) {
        step.model()
            .output(arguments.get(2) instanceof Formula.ValueLiteral name ? name.value() : null);
      }
      return values++;
    } catch (TensorException e) {
      throw e.in(call.function());
    }
  }

  /** The kernels that make a model's inputs also cast them, and lay their rows end to end. */
  private ModelStep addModel(Model model, Formula.Sequence given, boolean isLenient) {
    List<Formula> inputs = new ArrayList<>();
    for (int position : model.match(given.names())) {
      String dtype = String.valueOf(model.signature().inputs().get(inputs.size()).dtype());
      Formula cast =
          new Formula.Call(
              ModelFunctions.CAST_INPUT,
              List.of(given.arguments().get(position), new Formula.ValueLiteral(dtype)));
      inputs.add(isLenient ? new Formula.Try(cast) : cast);
    }
    ModelStep step = new ModelStep(model, compute(inputs, 0), new LinkedHashMap<>(), isLenient);
    steps.add(step);
    return step;
  }

  /** Returns how many of the values are the batch's own columns. */
  public int inputs() {
    return inputs;
  }

  public int values() {
    return values;
  }

  public List<Step> steps() {
    return steps;
  }

  /**
   * Returns the {@linkplain ModelStep#batchRows batch} of the first model, or 1. Inputs of a
   * multiple of so many rows reach it without a copy.
   */
  public int rowMultiple(int wanted) {
    return models.values().stream()
        .min(Comparator.comparingInt(steps::indexOf))
        .map(first -> first.batchRows(wanted))
        .orElse(1);
  }

  /** Returns the values that the caller gets. */
  public List<Integer> results() {
    return results;
  }

  /** Returns the values that the caller, or a step from number {@code first} on, still reads. */
  public BitSet neededFrom(int first) {
    BitSet needed = new BitSet();
    results.forEach(needed::set);
    steps.stream().skip(first).flatMapToInt(Step::reads).forEach(needed::set);
    return needed;
  }
}
