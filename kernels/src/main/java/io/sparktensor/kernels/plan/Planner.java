package io.sparktensor.kernels.plan;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.fusion.Fusion;
import io.sparktensor.kernels.fusion.Graph;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.ir.Check;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Rows;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.kernels.schedule.Schedule;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Gives each row its plan. Operations run once for each distinct signature, and a row like the one
 * before it costs a comparison and allocates nothing. Not thread-safe.
 */
public final class Planner {
  private static final int MAX_PLANS = 4096;
  private static final int MAX_STRUCTURES = 64;

  /** Stands in a signature for a number that is not NULL, whatever its value. */
  private static final Object A_NUMBER = new Object();

  /** One structure's stages, and the blueprints that its sizes have called for. */
  private record FusedStages(Fusion fusion, Map<List<Schedule>, Blueprint> blueprints) {}

  private final Target target;
  private final FormulaSet formulas;
  private final List<Formula.Constant> constants;
  private final BitSet lenient = new BitSet();
  private final Formula[] inputs;
  private final Map<List<@Nullable Object>, Plan> plans = new RecentlyUsed<>(MAX_PLANS);
  private final Map<Graph.Structure, FusedStages> structures = new RecentlyUsed<>(MAX_STRUCTURES);
  private final @Nullable Object[] signature;
  private final List<@Nullable Object> signatureView;
  private @Nullable Plan previous;

  /** Constants that would crowd {@code deviceBytes} are not copied for tensor cores. */
  public Planner(Target target, long deviceBytes, List<Formula> outputs) {
    this.target = target;
    this.formulas = HoistConstants.apply(target, deviceBytes, new FormulaSet(outputs));
    for (int i = 0; i < outputs.size(); i++) {
      lenient.set(i, outputs.get(i) instanceof Formula.Try);
    }
    this.constants = formulas.all(Formula.Constant.class);
    this.inputs =
        formulas.all(Formula.class).stream()
            .filter(leaf -> leaf.ordinal() >= 0)
            .toArray(Formula[]::new);
    this.signature = new Object[inputs.length];
    this.signatureView = Arrays.asList(signature);
  }

  /** Returns the constant tensors, numbered as the plans' constant regions are. */
  public List<Formula.Constant> constants() {
    return constants;
  }

  /**
   * Returns a row's plan.
   *
   * @throws TensorException if a function refuses the row
   */
  public Plan plan(Rows rows, int row) {
    for (int i = 0; i < inputs.length; i++) {
      Object part = signaturePart(inputs[i], rows, row);
      if (!Objects.equals(part, signature[i])) {
        signature[i] = part;
        previous = null;
      }
    }
    if (previous == null) {
      previous = plans.get(signatureView);
    }
    if (previous == null) {
      previous = plan(trace(rows, row, new BitSet()));
      plans.put(new ArrayList<>(signatureView), previous);
    }
    return previous;
  }

  /**
   * Returns a plan in which the lenient outputs that fail are NULL, for the row whose {@link #plan}
   * or row values have just thrown {@code failure}.
   */
  public Plan planAround(Rows rows, int row, TensorException failure) {
    BitSet failing = new BitSet();
    lenient.stream().filter(output -> fails(output, rows, row)).forEach(failing::set);
    if (failing.isEmpty()) {
      throw failure;
    }
    List<@Nullable Object> key = new ArrayList<>(signatureView);
    key.add(failing);
    return plans.computeIfAbsent(key, any -> plan(trace(rows, row, failing)));
  }

  private boolean fails(int output, Rows rows, int row) {
    if (isNull(output, rows, row)) {
      return false;
    }
    try {
      Formula formula = formulas.outputs().get(output);
      Node result = new Tracer(rows, row, constants, target.isGpu()).output(formula);
      Tracer.stored(formula, result);
      List<@Nullable Node> computed = new ArrayList<>(List.of(result));
      result.checks().forEach(check -> computed.add(check.offender()));
      new Graph(computed).rowValues().forEach(value -> value.of(rows, row));
      return false;
    } catch (TensorException e) {
      return true;
    }
  }

  private boolean isNull(int output, Rows rows, int row) {
    return formulas.leaves(output).stream().anyMatch(leaf -> leaf.isNull(rows, row));
  }

  private static @Nullable Object signaturePart(Formula input, Rows rows, int row) {
    int ordinal = input.ordinal();
    if (rows.isNull(ordinal, row)) {
      return null;
    }
    if (input instanceof Formula.TensorInput) {
      return rows.type(ordinal, row);
    }
    return input instanceof Formula.ValueInput ? rows.value(ordinal, row) : A_NUMBER;
  }

  private List<@Nullable Node> trace(Rows rows, int row, BitSet failing) {
    Tracer tracer = new Tracer(rows, row, constants, target.isGpu());
    List<@Nullable Node> results = new ArrayList<>();
    for (Formula output : formulas.outputs()) {
      boolean isNull = failing.get(results.size()) || isNull(results.size(), rows, row);
      results.add(isNull ? null : tracer.output(output));
    }
    return results;
  }

  private Plan plan(List<@Nullable Node> results) {
    List<@Nullable TensorType> types = new ArrayList<>();
    for (Node result : results) {
      types.add(
          result == null ? null : Tracer.stored(formulas.outputs().get(types.size()), result));
    }
    List<@Nullable Node> computed = new ArrayList<>(results);
    List<Plan.Verdict> verdicts = new ArrayList<>();
    for (int output = 0; output < results.size(); output++) {
      Node result = results.get(output);
      for (Check check : result == null ? List.<Check>of() : result.checks()) {
        computed.add(check.offender());
        types.add(new TensorType(DType.INT64, Shape.SCALAR));
        verdicts.add(new Plan.Verdict(output, lenient.get(output), check.error()));
      }
    }
    Graph graph = new Graph(computed);
    long[] parameters = graph.parameters();
    FusedStages fused =
        structures.computeIfAbsent(
            graph.structure(), any -> new FusedStages(new Fusion(graph), new HashMap<>()));
    Sizes sizes = Sizes.constant(fused.fusion().graph(), parameters);
    List<Schedule> schedules =
        fused.fusion().stages().stream().map(stage -> target.schedule(stage, sizes)).toList();
    Blueprint blueprint =
        fused
            .blueprints()
            .computeIfAbsent(schedules, any -> new Blueprint(target, fused.fusion(), schedules));
    return new Plan(blueprint, parameters, graph.rowValues(), types, verdicts);
  }
}
