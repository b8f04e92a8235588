// Sorting of entries: a key in x, and the position that breaks its ties in y.

static bool precedes(long2 a, long2 b) { return a.x < b.x || (a.x == b.x && a.y < b.y); }

static void putEntry(__global uchar *entries, int index, long key, int position) {
  ((__global long2 *) entries)[index] = (long2) (key, position);
}

static long entryPosition(__global uchar *entries, int index) {
  return ((__global long2 *) entries)[index].y;
}

// Puts `entry` in place of the largest of a heap of `count`.
static void sinkEntry(__global long2 *heap, int count, long2 entry) {
  int hole = 0;
  while (hole < count / 2) {
    int child = 2 * hole + 1;
    child += child + 1 < count && precedes(heap[child], heap[child + 1]) ? 1 : 0;
    if (!precedes(entry, heap[child])) break;
    heap[hole] = heap[child];
    hole = child;
  }
  heap[hole] = entry;
}

// Adds an entry to a heap, which the first `count` positions fill. Returns the largest key.
static long offerEntry(__global uchar *entries, int count, long key, int position) {
  __global long2 *heap = (__global long2 *) entries;
  long2 entry = (long2) (key, position);
  if (position >= count) {
    sinkEntry(heap, count, entry);
    return heap[0].x;
  }
  int hole = position;
  for (; hole > 0 && precedes(heap[(hole - 1) / 2], entry); hole = (hole - 1) / 2) {
    heap[hole] = heap[(hole - 1) / 2];
  }
  heap[hole] = entry;
  return heap[0].x;
}

static void sortHeap(__global uchar *entries, int count) {
  __global long2 *heap = (__global long2 *) entries;
  for (int last = count - 1; last > 0; last--) {
    long2 entry = heap[last];
    heap[last] = heap[0];
    sinkEntry(heap, last, entry);
  }
}

// Every work-item of the group calls this, and gets the least of their entries.
static long2 leastTogether(__local long2 *least, long2 entry) {
  int own = get_local_id(0);
  least[own] = entry;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int distance = get_local_size(0) / 2; distance > 0; distance /= 2) {
    if (own < distance && precedes(least[own + distance], least[own])) {
      least[own] = least[own + distance];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  long2 result = least[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  return result;
}

// Every work-item of the group calls this. It is the bitonic network whose comparisons all point
// one way, so that entries past the end can count as the largest and be left out.
static void sortTogether(__global uchar *memory, int first, uint count) {
  __global long2 *entries = (__global long2 *) memory + first;
  barrier(CLK_GLOBAL_MEM_FENCE);
  for (uint run = 1; run < count; run *= 2) {
    for (uint distance = run; distance > 0; distance /= 2) {
      for (uint pair = get_local_id(0); pair < count; pair += get_local_size(0)) {
        uint low = 2 * pair - (pair & (distance - 1));
        if (low >= count) break;
        uint high = low ^ (distance == run ? 2 * run - 1 : distance);
        if (high < count) {
          long2 a = entries[low];
          long2 b = entries[high];
          if (precedes(b, a)) {
            entries[low] = b;
            entries[high] = a;
          }
        }
      }
      barrier(CLK_GLOBAL_MEM_FENCE);
    }
  }
}

// Moves an entry to its place in the merge of its sorted run and the neighbouring one.
static void mergeEntry(__global uchar *source, __global uchar *target, int index, int count, long run) {
  __global long2 *entries = (__global long2 *) source;
  long2 entry = entries[index];
  long other = (index & -run) ^ run, low = other;
  for (long high = min(other + run, (long) count); low < high;) {
    long middle = (low + high) / 2;
    if (precedes(entries[middle], entry)) low = middle + 1;
    else high = middle;
  }
  ((__global long2 *) target)[(index & ~run) + low - other] = entry;
}

// Every work-item of a group calls the functions below, but for countByte, nextPlace and selectedKey. There is one
// work-item for each value of a byte.

// A search for the key of some rank: its bytes so far, and the rank among the keys that start with those.
// In a sort, an int for each stretch of the lane follows.
typedef struct { int counts[256]; ulong key; int rank, collected; } Selector;
#define SELECTOR(memory) ((__global Selector *) (memory))

// Returns the sum of the values of the work-items before this one.
static int sumBefore(__local int *shared, int value) {
  barrier(CLK_LOCAL_MEM_FENCE);
  shared[get_local_id(0)] = value;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  int sum = 0;
  for (int other = 0; other < get_local_id(0); other++) sum += shared[other];
  return sum;
}

static void startSelector(__global uchar *memory, int rank) {
  SELECTOR(memory)->counts[get_local_id(0)] = 0;
  if (get_local_id(0) == 0) {
    SELECTOR(memory)->key = 0;
    SELECTOR(memory)->rank = rank;
    SELECTOR(memory)->collected = 0;
  }
}

static long selectedKey(__global uchar *memory) { return SELECTOR(memory)->key; }

static long startCounting(__global uchar *memory, __local int *counts) {
  counts[get_local_id(0)] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  return selectedKey(memory);
}

static void countByte(__local int *counts, ulong prefix, ulong key, int shift) {
  ulong rest = (key ^ prefix) >> shift;
  if (rest < 256) atomic_inc(counts + rest);
}

static void endCounting(__global uchar *memory, __local int *counts) {
  barrier(CLK_LOCAL_MEM_FENCE);
  int own = get_local_id(0);
  if (counts[own] > 0) atomic_add(SELECTOR(memory)->counts + own, counts[own]);
}

static void chooseByte(__global uchar *memory, __local int *shared, int shift) {
  __global Selector *selector = SELECTOR(memory);
  int own = get_local_id(0), count = selector->counts[own], rank = selector->rank;
  selector->counts[own] = 0;
  rank -= sumBefore(shared, count);
  if (rank >= 0 && rank < count) {
    selector->key |= (ulong) own << shift;
    selector->rank = rank;
  }
}

static int nextPlace(__global uchar *memory) { return atomic_inc(&SELECTOR(memory)->collected); }

static void noteEquals(__global uchar *memory, __local int *shared, int stretch, int equal) {
  int total = sumBefore(shared, equal) + equal;
  if (get_local_id(0) == 255) ((__global int *) (SELECTOR(memory) + 1))[stretch] = total;
}

// Returns the place of a stretch's first key that equals the selected one, or INT_MAX if it has none.
static int placeOfEquals(__global uchar *memory, __local int *shared, int stretch) {
  __global int *equals = (__global int *) (SELECTOR(memory) + 1);
  int own = 0;
  for (int before = get_local_id(0); before < stretch; before += 256) own += equals[before];
  shared[get_local_id(0)] = own;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (equals[stretch] == 0) return INT_MAX;
  int place = SELECTOR(memory)->collected;
  for (int other = 0; other < 256; other++) place += shared[other];
  return place;
}
