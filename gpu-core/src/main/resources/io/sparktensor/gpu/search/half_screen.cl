// The screen for tensor cores. It follows search.cl and tensor_cores.cl.
//
// A form is a vector scaled to NORM and rounded to float16, so a product of two is their cosine, within half_error.
// After the last form come two terms for each, which turn that into the bound that Screen explains.

#define NORM 0x1p14

__global const uchar *form_of(__global const Settings *settings, __global const uchar *forms, int index) {
  return forms + (long) index * settings->depth * sizeof(ushort);
}

__global float2 *terms_of(__global const Settings *settings, __global const Vectors *vectors, __global uchar *forms) {
  return (__global float2 *) form_of(settings, forms, vectors->count);
}

void write_forms(__global const Settings *settings, __global const Vectors *vectors, bool is_query,
                 __global uchar *forms) {
  int parts = settings->depth / BUNCH, row = get_global_id(0) / parts, start = get_global_id(0) % parts * BUNCH;
  if (row >= vectors->count) return;
  double norm = label_of(vectors, row)->norm, scale = norm > 0 ? NORM / norm : 0;
  float values[BUNCH];
#pragma unroll
  for (int i = 0; i < BUNCH; i++)
    values[i] = start + i < vectors->length ? element(vectors->dtype, elements_of(vectors, row), start + i) * scale : 0;
  vstorea_half8_rte(vload8(0, values), get_global_id(0), (__global half *) forms);
  if (start > 0) return;
  Size size = size_of(settings, norm);
  terms_of(settings, vectors, forms)[row] =
      is_query    ? (float2) (size.scaled / NORM / NORM, size.scaled * settings->half_error + TINY)
      : size.huge ? (float2) (0, 10 * MAX_FLOOR)
                  : (float2) (size.scaled, TINY - size.lost);
}

KERNEL(kernel0, GROUP) {
  if (get_global_id(0) == 0) *wasted = 0;
  write_forms(settings, stored, false, stored_forms);
}

KERNEL(kernel1, GROUP) { write_forms(settings, queries, true, query_forms); }

KERNEL(kernel2, TILE) {
  DECLARE_STAGES(stages);
  int down = get_group_id(0) / tiles_of(stored), across = get_group_id(0) % tiles_of(stored);
  if (!tiles_meet(settings, queries, first / TILE + down, across)) return;
  int last_query = queries->count - 1, last_stored = stored->count - 1;
  __global const uchar *vectors[8];
#pragma unroll
  for (int i = 0; i < 4; i++) {
    vectors[i] = form_of(settings, query_forms, min(first + down * TILE + fetchedVector(i), last_query));
    vectors[4 + i] = form_of(settings, stored_forms, min(across * TILE + fetchedVector(i), last_stored));
  }
  float sums[8][16] = {0};
  multiplyTile(stages, vectors, settings->depth / 32, false, sums);

  float2 lines[8];
#pragma unroll
  for (int i = 0; i < 8; i++)
    lines[i] = terms_of(settings, queries, query_forms)[min(first + down * TILE + tileLine(i), last_query)];
#pragma unroll
  for (int run = 0; run < 2; run++) {
    int start = across * TILE + tileColumn(run);
    float2 columns[BUNCH];
#pragma unroll
    for (int j = 0; j < BUNCH; j++) columns[j] = terms_of(settings, stored, stored_forms)[min(start + j, last_stored)];
#pragma unroll
    for (int i = 0; i < 8; i++) {
      float most = -INFINITY;
#pragma unroll
      for (int j = 0; j < BUNCH; j++) {
        float sum = sums[i][run * BUNCH + j];
        most = fmax(most, MEASURE == COSINE ? sum : fma(fma(sum, lines[i].x, lines[i].y), columns[j].x, columns[j].y));
      }
      largest[(long) (down * TILE + tileLine(i)) * tiles_of(stored) * (TILE / BUNCH) + start / BUNCH] =
          MEASURE == COSINE ? fma(most, lines[i].x, lines[i].y) : most;
    }
  }
}
