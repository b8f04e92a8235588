package io.sparktensor.gpu.opencl;

import java.util.function.Function;
import org.jocl.CL;

/** Turns OpenCL's status codes into errors that name the call. */
final class Status {
  private Status() {}

  static void check(String call, int status) {
    if (status != CL.CL_SUCCESS) {
      throw new IllegalStateException(
          "OpenCL's " + call + " failed with " + CL.stringFor_errorCode(status));
    }
  }

  /** Makes a call that gives its status through an array. */
  static <T> T create(String call, Function<int[], T> create) {
    int[] status = new int[1];
    T created = create.apply(status);
    check(call, status[0]);
    return created;
  }
}
