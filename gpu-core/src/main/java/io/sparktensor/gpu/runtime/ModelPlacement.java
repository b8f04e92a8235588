package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.Device;
import io.sparktensor.gpu.model.NoCudaException;
import io.sparktensor.gpu.model.Sessions;
import io.sparktensor.gpu.step.ModelStep;
import io.sparktensor.kernels.functions.ModelFunctions;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Puts a model on its task's GPU. Only {@code auto} may turn to the CPU, and it says so. */
final class ModelPlacement {
  private static final Set<String> WARNINGS_GIVEN = ConcurrentHashMap.newKeySet();

  private ModelPlacement() {}

  /** The caller closes the loan. */
  static Sessions.SessionLoan open(ModelStep step, Context context) {
    if (context.device().kind() == Device.Kind.GPU) {
      try {
        return Sessions.onGpu(step.model(), step.outputNames(), context.backend().pciAddress());
      } catch (NoCudaException e) {
        String lack =
            "%s: models cannot run on %s, because %s."
                .formatted(ModelFunctions.PREDICT, context.device().name(), e.getMessage());
        if (context.fallback() == null) {
          throw new IllegalStateException(
              lack + " With spark.tensor.device=auto they run on the CPU instead.", e);
        }
        if (WARNINGS_GIVEN.add(context.device().name())) {
          System.getLogger(ModelPlacement.class.getName())
              .log(System.Logger.Level.WARNING, lack + " They run on the CPU.");
        }
      }
    }
    return Sessions.onCpu(step.model(), step.outputNames());
  }
}
