package io.sparktensor.spark.install;

import io.sparktensor.kernels.functions.Catalog;
import io.sparktensor.kernels.functions.Declaration;
import io.sparktensor.spark.expression.CallBuilder;
import io.sparktensor.spark.expression.TensorCall;
import io.sparktensor.spark.rule.CompareTensorsByValue;
import io.sparktensor.spark.rule.TensorRule;
import io.sparktensor.spark.rule.TensorStrategy;
import io.sparktensor.spark.settings.TaskSettings;
import io.sparktensor.spark.shim.Internals;
import io.sparktensor.spark.shim.Release;
import io.sparktensor.spark.shim.Scala;
import java.lang.reflect.Field;
import java.util.List;
import org.apache.spark.sql.ExperimentalMethods;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry;
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry$;
import org.apache.spark.sql.catalyst.analysis.TableFunctionRegistry$;
import org.apache.spark.sql.catalyst.expressions.ExpressionInfo;
import org.apache.spark.sql.internal.SessionState;
import scala.collection.immutable.Seq;
import scala.runtime.BoxedUnit;

/** Adds the functions, the rule and the strategy to sessions. */
public final class Installation {
  private static final CompareTensorsByValue BY_VALUE = new CompareTensorsByValue();
  private static final TensorRule RULE = new TensorRule();
  private static final TensorStrategy STRATEGY = new TensorStrategy();

  private Installation() {}

  /** Installs into every session that is built with these extensions. */
  public static void into(SparkSessionExtensions extensions) {
    // Each session starts with a copy of these. An injected function would count as temporary, so
    // no stored function or view could call it.
    addFunctions(FunctionRegistry$.MODULE$.builtin());
    DeviceTable.addTo(TableFunctionRegistry$.MODULE$.builtin());
    extensions.injectPlanNormalizationRule(session -> BY_VALUE);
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
    DeviceTable.addTo(session.sessionState().tableFunctionRegistry());
    addPlanning(session);
    addOrdering(session);
  }

  /** A running session offers no way to add a rule ahead of the optimiser, so this sets a field. */
  private static void addOrdering(SparkSession session) {
    SessionState state = session.sessionState();
    synchronized (BY_VALUE) {
      if (state.planNormalizationRules().contains(BY_VALUE)) {
        return;
      }
      // Caches and streams run in clones of the session, which take their rules from here.
      Internals.extensions(session).injectPlanNormalizationRule(clone -> BY_VALUE);
      try {
        Field rules = SessionState.class.getDeclaredField("planNormalizationRules");
        rules.setAccessible(true);
        rules.set(state, appended(state.planNormalizationRules(), BY_VALUE));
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
    for (Declaration function : Catalog.all()) {
      FunctionIdentifier name = Release.functionName(function.name());
      if (!(registry.lookupFunctionBuilder(name).getOrElse(() -> null) instanceof CallBuilder)) {
        registry.registerFunction(name, help(function), new CallBuilder(function));
      }
    }
  }

  /** Returns what {@code DESCRIBE FUNCTION} shows. */
  private static ExpressionInfo help(Declaration function) {
    String example =
        "\n    Examples:\n      > SELECT %s;\n       %s\n  "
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
