package io.sparktensor.gpu.memory;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.kernels.ir.TensorType;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class SlabPoolTest {
  private final List<Long> live = new ArrayList<>();
  private final SlabPool<Long> pool =
      new SlabPool<>(
          new SlabPool.Source<>() {
            @Override
            public Long allocate(long bytes) {
              live.add(bytes);
              return bytes;
            }

            @Override
            public void free(Long slab) {
              live.remove(slab);
            }
          },
          16_384);

  @Test
  void reusesAReturnedSlabForASimilarSize() {
    pool.lease(8000).close();
    pool.lease(5000).close();
    assertThat(live).containsExactly(8192L);
  }

  @Test
  void refusesToPassItsLimitAndFreesIdleSlabsToStayWithinIt() {
    SlabPool<Long>.Lease held = pool.lease(8192);
    assertThat(pool.tryLease(12_288)).isNull();
    held.close();
    assertThat(pool.tryLease(12_288)).isNotNull();
    assertThat(live).containsExactly(12_288L);
  }

  @Test
  void keepsNoSlabThatPassedTheLimit() {
    pool.lease(100_000).close();
    assertThat(live).isEmpty();
    assertThat(pool.leasedBytes()).isZero();
  }

  @Test
  void noTensorsSlabIsRoundedPastWhatAByteBufferSpans() {
    for (long bytes : new long[] {1792L << 20, (1792L << 20) + 1, TensorType.MAX_BYTES}) {
      assertThat(SlabPool.slabSize(bytes)).isBetween(bytes, (long) Integer.MAX_VALUE);
    }
    assertThat(SlabPool.slabSize(Integer.MAX_VALUE)).isEqualTo(1L << 31);
  }
}
