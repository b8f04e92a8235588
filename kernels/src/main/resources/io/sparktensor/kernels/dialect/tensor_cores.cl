// Products of 16-bit floats on tensor cores, added in float32. TensorCores has these sizes too.
//
// A work-group of 128 multiplies 128 lines with 128 columns. Each of those is a vector of whole slices of 32 elements,
// which starts at a multiple of 16 bytes. A work-item fetches a part of four lines and four columns, and ends with the
// sums of eight lines, each by two runs of eight neighbouring columns.

#define TILE_SIDE 128
#define SLICE_WORDS 4
#define STAGES 3
#define STAGE_WORDS (2 * TILE_SIDE * SLICE_WORDS)

// This is all the 48 KiB that NVIDIA's OpenCL promises a work-group.
#define DECLARE_STAGES(name) __local uint4 name[STAGES * STAGE_WORDS] __attribute__((aligned(128)))

static int fetchedVector(int i) { return get_local_id(0) / SLICE_WORDS + 32 * i; }

static int tileLine(int i) { return get_local_id(0) / 64 * 64 + 8 * i + get_local_id(0) % 32 / 4; }

static int tileColumn(int run) { return get_local_id(0) / 32 % 2 * 64 + 32 * run + get_local_id(0) % 4 * 8; }

// A stage has a row for each line, and then for each column. Words change places, so that eight rows meet no bank twice.
static uint stagePlace(uint row, uint word) { return row * SLICE_WORDS + (word ^ (row / 2 % SLICE_WORDS)); }

// The instruction gives a work-item two of every eight rows, and this makes those neighbouring columns.
static uint columnRow(uint column) { return TILE_SIDE + (column & ~30) + (column >> 2 & 6) + (column << 2 & 24); }

static uint fetchedPlace(int i) {
  return stagePlace(i < 4 ? fetchedVector(0) : columnRow(fetchedVector(0)), get_local_id(0) % SLICE_WORDS) +
         i % 4 * 32 * SLICE_WORDS;
}

static __global const uint4 *fetchedWord(__global const uchar *vector, int slice) {
  return (__global const uint4 *) vector + get_local_id(0) % SLICE_WORDS + slice * SLICE_WORDS;
}

#ifdef TENSOR_CORE_PTX

// Only so do the arrays that these functions take stay in registers.
#define INLINE static inline __attribute__((always_inline))

INLINE void fetchSlice(uint stage, __global const uchar **vectors, int slice, int slices) {
  if (slice < slices) {
#pragma unroll
    for (int i = 0; i < 8; i++) {
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                   :: "r"(stage + 16 * fetchedPlace(i)), "l"((ulong) fetchedWord(vectors[i], slice)) : "memory");
    }
  }
  asm volatile("cp.async.commit_group;" ::: "memory");
}

// Loads half a slice of the 64 lines, and then of the 64 columns, that a warp multiplies.
INLINE void loadFactors(uint factors[8][4], uint stage, uint step) {
  uint item = get_local_id(0), lane = item % 32;
  uint line = stagePlace(item / 64 * 64 + lane % 16, 2 * step + lane / 16);
  uint column = stagePlace(TILE_SIDE + item / 32 % 2 * 64 + lane / 16 * 8 + lane % 8, 2 * step + lane / 8 % 2);
#pragma unroll
  for (int i = 0; i < 8; i++) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(factors[i][0]), "=r"(factors[i][1]), "=r"(factors[i][2]), "=r"(factors[i][3])
                 : "r"(stage + 16 * ((i < 4 ? line : column) + i % 4 * 16 * SLICE_WORDS)) : "memory");
  }
}

#define MULTIPLY_ADD(type, upper, lower, a, b)                                                                     \
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 "                                      \
               "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"                                             \
               : "+f"((upper)[0]), "+f"((upper)[1]), "+f"((lower)[0]), "+f"((lower)[1])                            \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"((b)[0]), "r"((b)[1]))

INLINE void multiplyFactors(uint factors[8][4], bool bfloat, float sums[8][16]) {
#pragma unroll
  for (int i = 0; i < 4; i++) {
#pragma unroll
    for (int j = 0; j < 16; j += 2) {
      if (bfloat) MULTIPLY_ADD("bf16", sums[2 * i] + j, sums[2 * i + 1] + j, factors[i], factors[4 + j / 4] + j % 4);
      else MULTIPLY_ADD("f16", sums[2 * i] + j, sums[2 * i + 1] + j, factors[i], factors[4 + j / 4] + j % 4);
    }
  }
}

// Adds to the sums. While half a slice is multiplied, the next half is loaded, and later slices are on their way.
INLINE void multiplyTile(__local uint4 *stages, __global const uchar **vectors, int slices, bool bfloat,
                         float sums[8][16]) {
  uint first = (uint) (size_t) stages, stage = first, early[8][4], late[8][4];
#pragma unroll
  for (int slice = 0; slice < STAGES; slice++) fetchSlice(first + 16 * STAGE_WORDS * slice, vectors, slice, slices);
  asm volatile("cp.async.wait_group %0;" :: "n"(STAGES - 1) : "memory");
  barrier(CLK_LOCAL_MEM_FENCE);
  loadFactors(early, stage, 0);
  for (int slice = 0; slice < slices; slice++) {
    loadFactors(late, stage, 1);
    multiplyFactors(early, bfloat, sums);
    asm volatile("cp.async.wait_group %0;" :: "n"(STAGES - 2) : "memory");
    barrier(CLK_LOCAL_MEM_FENCE);
    uint next = stage == first + 16 * STAGE_WORDS * (STAGES - 1) ? first : stage + 16 * STAGE_WORDS;
    loadFactors(early, next, 0);
    fetchSlice(stage, vectors, slice + STAGES, slices);
    multiplyFactors(late, bfloat, sums);
    stage = next;
  }
}

#else

// The same in portable code, by which a CPU that acts as a GPU tests the callers.

#define INLINE static __attribute__((noinline))

static float8 stagedFactors(__local uint4 *stage, uint row, uint word, bool bfloat) {
  __local const ushort *bits = (__local const ushort *) (stage + stagePlace(row, word));
  return bfloat ? as_float8(convert_uint8(vload8(0, bits)) << 16) : vload_half8(0, (__local const half *) bits);
}

static void multiplyTile(__local uint4 *stages, __global const uchar **vectors, int slices, bool bfloat,
                         float sums[8][16]) {
  for (int slice = 0; slice < slices; slice++) {
    for (int i = 0; i < 8; i++) stages[fetchedPlace(i)] = *fetchedWord(vectors[i], slice);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int word = 0; word < SLICE_WORDS; word++) {
      float8 lines[8];
      for (int i = 0; i < 8; i++) lines[i] = stagedFactors(stages, tileLine(i), word, bfloat);
      for (int j = 0; j < 16; j++) {
        float8 column = stagedFactors(stages, columnRow(tileColumn(j / 8) + j % 8), word, bfloat);
        for (int i = 0; i < 8; i++) sums[i][j] += dot(lines[i].lo, column.lo) + dot(lines[i].hi, column.hi);
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

#endif

// Stores a work-item's two runs of one line of the result, as far as that has columns.
INLINE void storeRuns(__global uchar *line, int columns, float sums[16]) {
#pragma unroll
  for (int j = 0; j < 16; j += 4) {
    int column = tileColumn(j / 8) + j % 8;
    if (column + 4 <= columns && (size_t) line % sizeof(float4) == 0) {
      ((__global float4 *) line)[column / 4] = (float4) (sums[j], sums[j + 1], sums[j + 2], sums[j + 3]);
    } else {
#pragma unroll
      for (int i = 0; i < 4; i++) {
        if (column + i < columns) ((__global float *) line)[column + i] = sums[j + i];
      }
    }
  }
}
