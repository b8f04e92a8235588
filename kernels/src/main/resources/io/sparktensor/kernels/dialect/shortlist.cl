// The best of a line's products, for a work-group. An entry is as TopProducts gives it. Every work-item calls
// these functions, but for enlist and listedColumn.

#define LISTERS 128
#define MAX_KEPT 64
#define MAX_LISTED (LISTERS - MAX_KEPT)

// The best entries so far come first, and then those of the listed columns.
typedef struct { long entries[LISTERS]; float lows[LISTERS], least; int columns[MAX_LISTED], listed; } Shortlist;

static long productEntry(float product, int column) { return upsample(as_int(product), (uint) column); }

// NaN is the largest, -0.0 equals 0.0, and the first of equals wins.
static long entryRank(long entry) {
  int bits = entry >> 32, magnitude = bits & INT_MAX;
  return upsample(isnan(as_float(bits)) ? INT_MAX : bits < 0 ? -magnitude : magnitude, ~(uint) entry);
}

// Each work-item gives what one of its own products is known to reach. Returns what `count` products reach.
static float startShortlist(__local Shortlist *list, int count, float low) {
  int own = get_local_id(0), before = 0;
  list->lows[own] = low;
  list->entries[own] = productEntry(-INFINITY, INT_MAX - own);
  if (own == 0) list->listed = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int other = 0; other < LISTERS; other++) {
    before += list->lows[other] > low || (list->lows[other] == low && other < own);
  }
  if (before == count - 1) list->least = low;
  barrier(CLK_LOCAL_MEM_FENCE);
  return list->least;
}

// Returns false if the column must wait for the next round.
static bool enlist(__local Shortlist *list, int column) {
  int place = atomic_inc(&list->listed);
  if (place < MAX_LISTED) list->columns[place] = column;
  return place < MAX_LISTED;
}

static int countListed(__local Shortlist *list) {
  barrier(CLK_LOCAL_MEM_FENCE);
  return min(list->listed, MAX_LISTED);
}

static int listedColumn(__local Shortlist *list) { return list->columns[get_local_id(0)]; }

// Takes the product of each listed column, and empties the list. Returns whether it was full.
static bool keepBest(__local Shortlist *list, int count, int listed, float product) {
  int own = get_local_id(0), before = 0;
  if (own < listed) list->entries[count + own] = productEntry(product, list->columns[own]);
  barrier(CLK_LOCAL_MEM_FENCE);
  long entry = list->entries[own], rank = entryRank(entry);
  for (int other = 0; own < count + listed && other < count + listed; other++) {
    before += entryRank(list->entries[other]) > rank;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (own < count + listed && before < count) list->entries[before] = entry;
  if (own == 0) list->listed = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  return listed == MAX_LISTED;
}
