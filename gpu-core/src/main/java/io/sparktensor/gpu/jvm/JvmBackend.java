package io.sparktensor.gpu.jvm;

import io.sparktensor.gpu.backend.Backend;
import io.sparktensor.gpu.backend.Job;
import io.sparktensor.gpu.backend.Timing;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.dialect.JavaDialect;
import io.sparktensor.kernels.dialect.JavaKernels;
import io.sparktensor.kernels.dialect.NativeMemory;
import io.sparktensor.kernels.plan.Program;
import io.sparktensor.kernels.plan.Target;
import java.lang.reflect.Executable;
import java.util.Arrays;
import org.codehaus.commons.compiler.CompileException;
import org.codehaus.janino.SimpleCompiler;

/** Runs the Java dialect on the caller's thread, in place. */
public final class JvmBackend implements Backend {
  private record Compiled(Program program, JavaKernels kernels) implements Executable {}

  private record ConstantCopy(long address) implements Resident {
    @Override
    public void close() {
      NativeMemory.free(address);
    }
  }

  private final HostMemory memory = new HostMemory();

  @Override
  public Target target() {
    return Target.JVM;
  }

  @Override
  public HostMemory memory() {
    return memory;
  }

  @Override
  public boolean worksApart() {
    return false;
  }

  @Override
  public Executable build(Program program) {
    SimpleCompiler compiler = new SimpleCompiler();
    compiler.setParentClassLoader(JavaKernels.class.getClassLoader());
    try {
      compiler.cook(program.source());
      Class<?> generated = compiler.getClassLoader().loadClass(JavaDialect.CLASS_NAME);
      return new Compiled(
          program, generated.asSubclass(JavaKernels.class).getConstructor().newInstance());
    } catch (CompileException | ReflectiveOperationException e) {
      throw new IllegalStateException("generated Java did not compile:\n" + program.source(), e);
    }
  }

  @Override
  public Resident keep(Job.Buffer bytes) {
    ConstantCopy copy = new ConstantCopy(NativeMemory.allocate(bytes.bytes()));
    if (bytes instanceof Job.Read read) {
      NativeMemory.copy(read.host().memoryAddress() + read.start(), copy.address(), read.bytes());
    }
    return copy;
  }

  @Override
  public Running start(Job job) {
    try (Scope scope = new Scope()) {
      long[] addresses = new long[job.buffers().size()];
      Arrays.setAll(addresses, i -> address(job.buffers().get(i), scope));
      long started = System.nanoTime();
      for (Job.Launch launch : job.launches()) {
        long[] arguments = new long[launch.buffers().size()];
        Arrays.setAll(arguments, i -> addresses[launch.buffers().get(i)]);
        Compiled compiled = (Compiled) launch.executable();
        int ids =
            Math.toIntExact(
                compiled.program().kernels().get(launch.kernel()).workItems(launch.items()));
        compiled
            .kernels()
            .run(
                launch.kernel(),
                addresses[launch.table()],
                launch.base(),
                launch.rows(),
                launch.items(),
                ids,
                arguments);
      }
      Timing timing = new Timing(0, 0, System.nanoTime() - started, 0, 0);
      return () -> timing;
    }
  }

  private long address(Job.Buffer buffer, Scope scope) {
    if (buffer instanceof Job.Kept kept) {
      return ((ConstantCopy) kept.resident()).address();
    }
    if (buffer instanceof Job.Read read) {
      return read.host().memoryAddress() + read.start();
    }
    return (buffer instanceof Job.Write write
            ? write.host()
            : scope.own(memory.allocate(buffer.bytes())))
        .memoryAddress();
  }
}
