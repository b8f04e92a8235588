package io.sparktensor.spark.install;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.expression.AnalysisErrors;
import io.sparktensor.spark.settings.DeviceTable;
import io.sparktensor.spark.shim.Release;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.analysis.TableFunctionRegistry;
import org.apache.spark.sql.catalyst.expressions.ExpressionInfo;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** The table function {@code tensor_devices()}. */
final class DevicesFunction {
  private static final String NAME = "tensor_devices";

  private DevicesFunction() {}

  static void addTo(TableFunctionRegistry registry) {
    FunctionIdentifier name = Release.functionName(NAME);
    if (!registry.functionExists(name)) {
      String usage =
          NAME + "() - Lists each executor's devices, and says which one it uses and why.";
      ExpressionInfo help =
          new ExpressionInfo(
              DeviceTable.class.getName(), null, NAME, usage, "", "", "", "", "", "", "");
      registry.registerFunction(name, help, arguments -> plan(arguments.size()));
    }
  }

  private static LogicalPlan plan(int arguments) {
    if (arguments > 0) {
      throw AnalysisErrors.raise(
          new TensorException("it takes no arguments, but got " + arguments).in(NAME));
    }
    SparkSession session = SparkSession.active();
    return DeviceTable.of(session, Installation.settings(session)).queryExecution().analyzed();
  }
}
