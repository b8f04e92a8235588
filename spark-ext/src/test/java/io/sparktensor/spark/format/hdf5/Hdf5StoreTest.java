package io.sparktensor.spark.format.hdf5;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.ArrayFuzzTest;
import io.sparktensor.spark.format.MemorySource;
import io.sparktensor.spark.format.netcdf.ClassicStore;
import io.sparktensor.spark.format.store.ArrayStore;
import io.sparktensor.spark.format.store.ChunkedArray;
import io.sparktensor.spark.testing.Needs;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import net.jpountz.lz4.LZ4Factory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Damaged files and failing sources. The Python tests compare sound files with h5py and netCDF4.
 */
class Hdf5StoreTest {
  private static final int TRIALS = Integer.getInteger("fuzz.rounds", 400);

  private static byte[] sample(String name) throws IOException {
    return Files.readAllBytes(Needs.corpus().resolve("stores").resolve(name));
  }

  /** Reads the first chunks of each array of numbers, and returns how many it read. */
  private static int read(ByteSource file) throws IOException {
    ArrayStore store = ClassicStore.recognizes(file) ? new ClassicStore(file) : new Hdf5Store(file);
    int chunks = 0;
    for (String name : store.names()) {
      ArrayStore.Entry entry = store.find(name);
      assertThat(entry).as(name).isNotNull();
      List<Long> shape = entry.header().shape();
      if (!entry.header().holdsNumbers() || shape.contains(0L)) {
        continue;
      }
      ChunkedArray array = entry.opener().open(shape.stream().mapToLong(length -> 2).toArray());
      TensorType type = array.chunkType();
      long[] position = new long[shape.size()];
      byte[] target = new byte[Math.min(type.bytes(), 1 << 19)];
      for (int axis = 0, left = 200;
          axis >= 0 && left > 0 && target.length == type.bytes();
          left--, chunks++) {
        array.read(position, target);
        for (axis = shape.size() - 1;
            axis >= 0 && ++position[axis] * type.shape().length(axis) >= shape.get(axis);
            axis--) {
          position[axis] = 0;
        }
      }
    }
    return chunks;
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "hdf5/dtypes.h5",
        "hdf5/groups.h5",
        "hdf5/latest.h5",
        "hdf5/lzf.h5",
        "hdf5/many-chunks.h5",
        "hdf5/unwritten.h5",
        "netcdf/netcdf4-groups.nc",
        "netcdf/classic.nc",
        "netcdf/offset64.nc"
      })
  void mutationsGiveClearErrorsOnly(String name) throws IOException {
    byte[] sample = sample(name);
    assertThat(read(new MemorySource(ByteBuffer.wrap(sample)))).isPositive();
    ThreadMXBean thread = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    Random random = new Random(sample.length);
    int refused = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
      byte[] file = ArrayFuzzTest.mutated(sample, random);
      long before = thread.getCurrentThreadAllocatedBytes();
      try {
        read(new MemorySource(ByteBuffer.wrap(file)));
      } catch (TensorException e) {
        assertThat(e.getMessage()).as("trial %s", trial).isNotBlank().hasSizeLessThan(1000);
        refused++;
      }
      assertThat(thread.getCurrentThreadAllocatedBytes() - before)
          .as("trial %s", trial)
          .isLessThan(16 << 20);
    }
    assertThat(refused).isGreaterThan(TRIALS / 10);
  }

  /** Fails one of its reads. */
  private static final class Flaky implements ByteSource {
    private final ByteSource file;
    private final Exception failure;
    private int readsLeft;

    Flaky(byte[] file, int goodReads, Exception failure) {
      this.file = new MemorySource(ByteBuffer.wrap(file));
      this.readsLeft = goodReads;
      this.failure = failure;
    }

    @Override
    public void read(long position, ByteBuffer target) throws IOException {
      if (readsLeft-- == 0) {
        if (failure instanceof IOException checked) {
          throw checked;
        }
        throw (RuntimeException) failure;
      }
      file.read(position, target);
    }

    @Override
    public long size() {
      return file.size();
    }

    @Override
    public long shortestRead() {
      return file.shortestRead();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"hdf5/groups.h5", "netcdf/netcdf4-groups.nc", "netcdf/classic.nc"})
  void aFailedReadIsNeitherDamageNorPassedOver(String name) throws IOException {
    byte[] sample = sample(name);
    for (Exception failure :
        List.of(new IOException("reset"), new IllegalStateException("closed"))) {
      Flaky sound = new Flaky(sample, Integer.MAX_VALUE, failure);
      read(sound);
      for (int reads = 0; reads < Integer.MAX_VALUE - sound.readsLeft; reads++) {
        Flaky flaky = new Flaky(sample, reads, failure);
        assertThatThrownBy(() -> read(flaky)).isSameAs(failure);
      }
    }
  }

  @Test
  void lz4HasPackedAndRawBlocks() {
    byte[] data = new byte[250];
    new Random(1).nextBytes(data);
    Arrays.fill(data, 0, 100, (byte) 7);
    byte[] first = LZ4Factory.safeInstance().fastCompressor().compress(data, 0, 100);
    ByteBuffer framed =
        ByteBuffer.allocate(400).putLong(250).putInt(100).putInt(first.length).put(first);
    framed.putInt(100).put(data, 100, 100).putInt(50).put(data, 200, 50);
    byte[] target = new byte[250];
    assertThat(PluginCodecs.lz4(framed.array(), 0, framed.position(), target)).isEqualTo(250);
    assertThat(target).isEqualTo(data);
    for (int cut = 0; cut < framed.position(); cut++) {
      int length = cut;
      assertThatThrownBy(() -> PluginCodecs.lz4(framed.array(), 0, length, target))
          .hasMessage("the LZ4 data is damaged");
    }
  }
}
