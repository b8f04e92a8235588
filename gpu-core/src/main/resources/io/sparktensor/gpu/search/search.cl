// Finds each query's nearest stored vectors. SearchKernels launches these, and defines MEASURE.
//
// A screen follows this source. It makes forms of the stored vectors (kernel0) and of the queries (kernel1), whose
// products bound each pair's merit from above (kernel2). It writes only the largest of each BUNCH of bounds.
// Where that reaches a query's worst match so far, the bunch is scored in float64, as Merits does.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF

#define COSINE 0
#define DOT 1
#define L2 2
#define HAMMING 3

#define GROUP 256
#define TILE 128
#define BUNCH 8
#define SUMS 8

#define TINY 1e-30
#define MAX_NORM 1e15
#define MAX_FLOOR 1e29

enum { FLOAT32, FLOAT16, BFLOAT16, FLOAT64, INT8, UINT8 };

// Each query's range of stored vectors follows, and then that of each tile of queries.
typedef struct { double unit, error, half_error; int depth, k, distinct, unused; } Settings;

// The labels follow, and then the elements.
typedef struct { int dtype, length, stride, count; } Vectors;
typedef struct { double norm; long tie, identity, place; } Label;

typedef struct { double merit; long tie, place; } Match;

#define KERNEL(name, size)                                                                                \
  __kernel __attribute__((reqd_work_group_size(size, 1, 1))) void name(                                   \
      __global const Settings *settings, int first, int rows, int items, __global const Vectors *queries, \
      __global const Vectors *stored, __global Match *matches, __global uchar *query_forms,               \
      __global uchar *stored_forms, __global float *largest, __global int *wasted)

__global const Label *label_of(__global const Vectors *vectors, int index) {
  return (__global const Label *) (vectors + 1) + index;
}

__global const uchar *elements_of(__global const Vectors *vectors, int index) {
  return (__global const uchar *) label_of(vectors, vectors->count) + (long) index * vectors->stride;
}

int2 range_of(__global const Settings *settings, int query) {
  return ((__global const int2 *) (settings + 1))[query];
}

int tiles_of(__global const Vectors *vectors) {
  return (vectors->count + TILE - 1) / TILE;
}

double element(int dtype, __global const uchar *elements, int i) {
  switch (dtype) {
    case FLOAT32: return ((__global const float *) elements)[i];
    case FLOAT16: return vload_half(i, (__global const half *) elements);
    case BFLOAT16: return as_float((uint) ((__global const ushort *) elements)[i] << 16);
    case FLOAT64: return ((__global const double *) elements)[i];
    case INT8: return ((__global const char *) elements)[i];
    default: return elements[i];
  }
}

// Tells whether any of a tile of queries may match any of a tile of stored vectors.
bool tiles_meet(__global const Settings *settings, __global const Vectors *queries, int query_tile, int stored_tile) {
  int2 range = range_of(settings, queries->count + query_tile);
  return range.x < (stored_tile + 1) * TILE && range.y > stored_tile * TILE;
}

// What a screen needs of a vector's norm, as in Screen.form. The scale is that of its elements.
typedef struct { double scale, scaled, lost; bool huge; } Size;

Size size_of(__global const Settings *settings, double norm) {
  double scale = 1 / (MEASURE == COSINE && norm > 0 ? norm : settings->unit), scaled = norm * scale;
  Size size = {scale, scaled, MEASURE == L2 ? scaled * scaled * (0.5 - settings->error) : 0, scaled > MAX_NORM};
  return size;
}

float floor_of(__global const Settings *settings, double merit, double query_norm) {
#if MEASURE == L2
  double norm = query_norm / settings->unit, distance = merit / settings->unit, slack = settings->error * 0x1p-28;
  double least = norm * norm * (0.5 - slack) - distance * distance * (0.5 + slack);
#else
  double least = MEASURE == DOT ? merit / settings->unit / settings->unit : merit;
#endif
  return fmin(least, MAX_FLOOR);
}

static inline __attribute__((always_inline)) double sum_of(int a_dtype, __global const uchar *a, int b_dtype,
                                                           __global const uchar *b, int part, int length) {
  double sum = 0;
#pragma unroll 8
  for (int i = part; i < length; i += SUMS) {
    double x = element(a_dtype, a, i), y = element(b_dtype, b, i);
    sum += MEASURE == L2 ? (y - x) * (y - x) : x * y;
  }
  return sum;
}

// Returns one of a pair's SUMS partial sums.
double partial_sum(__global const Vectors *queries, int query, __global const Vectors *stored, int row, int part) {
  __global const uchar *a = elements_of(queries, query), *b = elements_of(stored, row);
#if MEASURE == HAMMING
  int bits = 0;
  for (int i = part; i < stored->stride / 4; i += SUMS)
    bits += popcount(((__global const uint *) a)[i] ^ ((__global const uint *) b)[i]);
  return -bits;
#else
  // With constant dtypes, a loop can have several loads under way.
  int same = queries->dtype == stored->dtype ? stored->dtype : -1;
  if (same == FLOAT32) return sum_of(FLOAT32, a, FLOAT32, b, part, stored->length);
  if (same == FLOAT16) return sum_of(FLOAT16, a, FLOAT16, b, part, stored->length);
  return sum_of(queries->dtype, a, stored->dtype, b, part, stored->length);
#endif
}

double merit_of(__local const double *sums, double query_norm, double norm) {
  double total = 0;
  for (int part = 0; part < SUMS; part++) total += sums[part];
  if (MEASURE == L2) return -sqrt(total);
  if (MEASURE != COSINE || query_norm * norm == 0) return total;
  return query_norm == norm && sqrt(total) == norm ? 1 : clamp(total / (query_norm * norm), -1.0, 1.0);
}

bool beats(Match a, Match b) {
  return a.merit != b.merit ? a.merit > b.merit : a.tie != b.tie ? a.tie < b.tie : a.place < b.place;
}

void replace_worst(__global Match *heap, int k, Match match) {
  int hole = 0;
  while (2 * hole + 1 < k) {
    int child = 2 * hole + 1;
    if (child + 1 < k && beats(heap[child], heap[child + 1])) child++;
    if (!beats(match, heap[child])) break;
    heap[hole] = heap[child];
    hole = child;
  }
  heap[hole] = match;
}

// Scores one query's bunches that may hold a match, one after another, since each can rule the later ones out.
// It counts those that held none: at most 2^29, since either side has at most 2^16 vectors.
KERNEL(kernel3, BUNCH * SUMS) {
  __local double sums[BUNCH * SUMS];
  __local Match scored[BUNCH];
  __local float least;
  __local int next;
  int item = get_local_id(0), query = first + get_group_id(0);
  int2 range = range_of(settings, query);
  int end = (range.y + BUNCH - 1) / BUNCH, own = range.x / BUNCH + item;
  Label label = *label_of(queries, query);
  __global Match *heap = matches + (long) query * settings->k;
  largest += (long) get_group_id(0) * tiles_of(stored) * (TILE / BUNCH);
  if (item == 0) {
    least = floor_of(settings, heap->merit, label.norm);
    next = end;
  }
  // Most work-items have nothing to score, and these loads do not wait for each other.
  float most = -INFINITY;
#pragma unroll 8
  for (int each = own; each < end; each += BUNCH * SUMS) most = isnan(largest[each]) ? INFINITY : fmax(most, largest[each]);
  int bunch, in_vain = 0;
  do {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (most < least) own = end;
    while (own < end && largest[own] < least) own += BUNCH * SUMS;
    if (own < end) atomic_min(&next, own);
    barrier(CLK_LOCAL_MEM_FENCE);
    bunch = next;
    if (own == bunch) own += BUNCH * SUMS;
    int row = bunch * BUNCH + item / SUMS;
    if (row < range.y) sums[item] = partial_sum(queries, query, stored, row, item % SUMS);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < BUNCH) {
      Match match = {-INFINITY, LONG_MAX, LONG_MAX};
      row = bunch * BUNCH + item;
      if (row >= range.x && row < range.y) {
        Label other = *label_of(stored, row);
        if (!settings->distinct || other.identity != label.identity)
          match = (Match) {merit_of(sums + item * SUMS, label.norm, other.norm), other.tie, other.place};
      }
      scored[item] = match;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item == 0 && bunch < end) {
      Match worst = heap[0];
      int taken = 0;
      for (int i = 0; i < BUNCH; i++) {
        if (!beats(scored[i], worst)) continue;
        replace_worst(heap, settings->k, scored[i]);
        worst = heap[0];
        taken++;
      }
      in_vain += taken == 0;
      least = floor_of(settings, worst.merit, label.norm);
      next = end;
    }
  } while (bunch < end);
  if (in_vain > 0) atomic_add(wasted, in_vain);
}

// Copies so many words of the matches to a buffer that is downloaded.
KERNEL(kernel4, GROUP) {
  int word = get_global_id(0);
  if (word < rows) ((__global long *) largest)[word] = ((__global const long *) matches)[word];
}
