package io.sparktensor.spark.install;

import io.sparktensor.kernels.functions.Catalog;
import io.sparktensor.kernels.functions.Declaration;
import io.sparktensor.kernels.functions.TransformFunctions;
import io.sparktensor.spark.expression.CallBuilder;
import io.sparktensor.spark.expression.TensorCall;
import io.sparktensor.spark.rule.CompareTensorsByValue;
import io.sparktensor.spark.rule.TakeOverNearestBy;
import io.sparktensor.spark.rule.TensorRule;
import io.sparktensor.spark.rule.TensorStrategy;
import io.sparktensor.spark.settings.TaskSettings;
import io.sparktensor.spark.shim.Internals;
import io.sparktensor.spark.shim.Release;
import io.sparktensor.spark.shim.Scala;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.ExperimentalMethods;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry;
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry$;
import org.apache.spark.sql.catalyst.analysis.TableFunctionRegistry;
import org.apache.spark.sql.catalyst.analysis.TableFunctionRegistry$;
import org.apache.spark.sql.catalyst.expressions.ExpressionInfo;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.internal.SessionState;
import scala.collection.immutable.Seq;
import scala.runtime.BoxedUnit;

/** Adds the functions, the rule and the strategy to sessions. */
public final class Installation {
  /** These run in this order, before the optimiser. */
  private static final List<Rule<LogicalPlan>> EARLY_RULES =
      List.of(new TakeOverNearestBy(), new CompareTensorsByValue());

  private static final TensorRule RULE = new TensorRule();
  private static final TensorStrategy STRATEGY = new TensorStrategy();

  private Installation() {}

  /** Installs into every session that is built with these extensions. */
  public static void into(SparkSessionExtensions extensions) {
    // Each session starts with a copy of these. An injected function would count as temporary, so
    // no stored function or view could call it.
    addFunctions(FunctionRegistry$.MODULE$.builtin());
    addTables(TableFunctionRegistry$.MODULE$.builtin());
    addEarlyRules(extensions);
    // No extension point runs after all the optimiser's rules, but the experimental one does, and
    // a check rule can reach it before any query is optimised.
    extensions.injectCheckRule(
        session ->
            plan -> {
              addPlanning(session);
              return BoxedUnit.UNIT;
            });
  }

  /** Installs into a running session. A second call changes nothing. */
  public static void into(SparkSession session) {
    addFunctions(session.sessionState().functionRegistry());
    addTables(session.sessionState().tableFunctionRegistry());
    addPlanning(session);
    addEarlyRules(session);
  }

  private static void addEarlyRules(SparkSessionExtensions extensions) {
    EARLY_RULES.forEach(rule -> extensions.injectPlanNormalizationRule(session -> rule));
  }

  /** A running session offers no way to add a rule ahead of the optimiser, so this sets a field. */
  private static void addEarlyRules(SparkSession session) {
    SessionState state = session.sessionState();
    synchronized (EARLY_RULES) {
      if (state.planNormalizationRules().contains(EARLY_RULES.get(0))) {
        return;
      }
      // Caches and streams run in clones of the session, which take their rules from here.
      addEarlyRules(Internals.extensions(session));
      try {
        Field rules = SessionState.class.getDeclaredField("planNormalizationRules");
        rules.setAccessible(true);
        for (Rule<LogicalPlan> rule : EARLY_RULES) {
          rules.set(state, appended(state.planNormalizationRules(), rule));
        }
      } catch (ReflectiveOperationException e) {
        System.getLogger(Installation.class.getName())
            .log(
                System.Logger.Level.WARNING,
                "In this session, ORDER BY, max and < compare the bytes of tensors, not their values. Start Spark with spark.sql.extensions=io.sparktensor.spark.TensorExtensions.",
                e);
      }
    }
  }

  private static void addFunctions(FunctionRegistry registry) {
    List<Declaration> functions = new ArrayList<>(Catalog.all());
    functions.addAll(TransformFunctions.ALL);
    for (Declaration function : functions) {
      FunctionIdentifier name = Release.functionName(function.name());
      if (!(registry.lookupFunctionBuilder(name).getOrElse(() -> null) instanceof CallBuilder)) {
        registry.registerFunction(name, help(function), new CallBuilder(function));
      }
    }
  }

  private static void addTables(TableFunctionRegistry registry) {
    DeviceTable.addTo(registry);
    NearestTable.addTo(registry);
  }

  /** Returns what {@code DESCRIBE FUNCTION} shows. */
  private static ExpressionInfo help(Declaration function) {
    String example =
        function.example().isEmpty()
            ? ""
            : "\n    Examples:\n      > SELECT %s;\n       %s\n  "
                .formatted(function.example(), function.exampleResult());
    String usage = function.signature() + " - " + function.doc();
    return new ExpressionInfo(
        TensorCall.class.getName(), null, function.name(), usage, "", example, "", "", "", "", "");
  }

  /** Returns the settings that the session's next query would run with. */
  public static TaskSettings settings(SparkSession session) {
    return TaskSettings.of(session.sessionState().conf());
  }

  private static void addPlanning(SparkSession session) {
    ExperimentalMethods methods = session.experimental();
    synchronized (methods) {
      // The strategy goes first, so that no other thread's query has the rule without it.
      if (!methods.extraStrategies().contains(STRATEGY)) {
        methods.extraStrategies_$eq(appended(methods.extraStrategies(), STRATEGY));
      }
      if (!methods.extraOptimizations().contains(RULE)) {
        methods.extraOptimizations_$eq(appended(methods.extraOptimizations(), RULE));
      }
    }
  }

  private static <T> Seq<T> appended(scala.collection.Seq<T> elements, T element) {
    List<T> all = Scala.list(elements);
    all.add(element);
    return Scala.seq(all);
  }
}
