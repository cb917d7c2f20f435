// Each function is run twice on the same state: through `kernel`, which is simulated, and natively. Select with
// -DCASE=.
#include <assert.h>
#include <complex.h>
#include <ctype.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct State {
  uint64_t u[48];
  double d[64];
  float f[48];
  char text[64];
};

typedef unsigned __int128 Wide;

static void integers(struct State* s) {
  const uint64_t a = s->u[0], b = s->u[1];
  const uint32_t x = a, y = b;
  uint64_t* out = s->u + 2;
  int32_t narrow;
  int64_t signed_wide;
  uint64_t wide;
  *out++ = (int8_t)a / ((int8_t)b | 1) + (int16_t)a % ((int16_t)b | 1) + (uint8_t)a * (uint16_t)b;
  *out++ = (int64_t)a / (int64_t)(b >> 20 | 1) ^ a % (y | 1) ^ (int64_t)a >> (b & 63);
  *out++ = __builtin_clz(x | 1) + 64 * __builtin_ctzll(a | 1ull << 63) + 4096 * __builtin_popcountll(b);
  *out++ = __builtin_bswap64(a) ^ __builtin_bswap32(y) ^ __builtin_bswap16(a);
  *out++ = __builtin_bitreverse64(a) ^ __builtin_bitreverse8(b) ^ __builtin_rotateleft32(x, y) ^
           __builtin_rotateright16(a, b);
  *out++ = __builtin_add_overflow((int32_t)x, (int32_t)y, &narrow) + 2 * (uint64_t)narrow;
  *out++ = __builtin_mul_overflow((int64_t)a >> (b & 63), (int64_t)b >> 30, &signed_wide) + 2 * (uint64_t)signed_wide;
  *out++ = __builtin_sub_overflow(a, b, &wide) + 2 * wide;
  *out++ = x + y < x ? UINT32_MAX : x + y;
  *out++ = a > b ? a - b : 0;
  const int sum = (int16_t)a + (int16_t)b;
  *out++ = sum > 32767 ? 32767 : sum < -32768 ? -32768 : sum;
  *out++ = abs((int16_t)a) + labs((int32_t)b);
  *out++ = (_BitInt(23))a / ((_BitInt(23))b | 1) + ((unsigned _BitInt(70))a * b >> 9);
  uint64_t triangle = 0;
  for (uint64_t i = 0; i < (a & 63); ++i) triangle += i * i;
  *out++ = triangle;
}

static void wide_integers(struct State* s) {
  const Wide a = (Wide)s->u[0] << 64 | s->u[1], b = ((Wide)s->u[2] << 64 | s->u[3]) >> (s->u[4] & 127) | 1;
  const int by = s->u[5] & 127;
  const Wide results[] = {a + b,
                          a - b,
                          a * b,
                          a / b,
                          a % b,
                          (__int128)a / -(__int128)b,
                          (__int128)a % (__int128)b,
                          a << by,
                          a >> by,
                          (__int128)a >> by,
                          (Wide)s->u[0] * s->u[1] % (s->u[2] | 1),
                          (__int128)(int64_t)a * (int32_t)b,
                          (a < b) + 2 * ((__int128)a <= (__int128)b) + 4 * (a == (a & ~b)),
                          a > b ? a : b};
  memcpy(s->u + 6, results, sizeof results);
}

static void mathematics(struct State* s) {
  const double x = s->d[0], y = s->d[1], p = fabs(x) + 1, unit = 1 / p;
  const double results[] = {sqrt(p),
                            cbrt(x),
                            exp(unit),
                            exp2(y),
                            expm1(y),
                            log(p),
                            log2(p),
                            log10(p),
                            log1p(p),
                            pow(p, y),
                            pow(p, 0.5),
                            sin(x),
                            cos(x),
                            tan(x),
                            asin(unit),
                            acos(unit),
                            atan(x),
                            atan2(x, y),
                            sinh(y),
                            cosh(y),
                            tanh(y),
                            asinh(x),
                            acosh(p),
                            atanh(unit / 2),
                            erf(y),
                            erfc(y),
                            tgamma(unit),
                            lgamma(p),
                            hypot(x, y),
                            floor(x),
                            ceil(x),
                            trunc(x),
                            round(x),
                            rint(x),
                            nearbyint(y),
                            fmod(x, p / 7),
                            remainder(x, p / 7),
                            fdim(x, y),
                            fmin(x, y),
                            fmax(x, y),
                            copysign(x, y),
                            fma(x, y, p),
                            x * y + p,
                            ldexp(x, (int)y),
                            lround(x),
                            lrint(y),
                            modf(x, &s->d[63]),
                            s->u[0],
                            (int64_t)s->u[1],
                            (float)s->u[2]};
  memcpy(s->d + 2, results, sizeof results);
  const float a = s->f[0], b = s->f[1];
  const float singles[] = {sqrtf(fabsf(a)),
                           expf(b),
                           logf(fabsf(a) + 1),
                           powf(fabsf(a) + 1, b),
                           sinf(a),
                           erff(b),
                           floorf(a),
                           fmaf(a, b, a),
                           fminf(a, b),
                           a / b,
                           x,
                           (uint32_t)s->u[0],
                           s->u[3]};
  memcpy(s->f + 2, singles, sizeof singles);
  int exponent, small_exponent;
  s->d[56] = frexp(x, &exponent) + frexp(y * 1e-310, &small_exponent);
  s->d[57] = exponent + 100 * small_exponent + llroundf(a) + llrintf(b);
  s->d[58] = __builtin_powi(y, (int)x % 20) + __builtin_powif(b, 7);
  s->f[20] = modff(a, &s->f[21]) + frexpf(b, &exponent);
  const double maybe = s->u[4] & 1 ? NAN : y;
  s->u[5] = (x < maybe) | !(x <= maybe) << 1 | (y != maybe) << 2 | isnan(maybe) << 3 | islessgreater(x, maybe) << 4 |
            !islessgreater(y, maybe) << 5 | !!signbit(x) << 6 | isfinite(maybe) << 7 | !(x > maybe) << 8;
  s->u[6] = (uint64_t)(unit * 1.8e19) + (uint32_t)(unit * 4e9) + (int8_t)y + (int64_t)(x * 1e9);
}

static void strings(struct State* s) {
  char copy[160];
  const size_t length = strlen(s->text);
  strcpy(copy, s->text);
  strcat(copy, "-tail");
  for (size_t i = 0; i < length; i += 2) copy[i] = isalpha(copy[i]) ? toupper(copy[i]) : '?';
  s->u[0] = (strcmp(copy, s->text) < 0) + 2 * (strncmp(copy + 1, s->text + 1, 1) == 0) +
            4 * (memcmp(copy, s->text, length) > 0);
  s->u[1] = strchr(copy, '-') - copy + 100 * ((char*)memchr(copy, 't', length + 5) - copy);
  strncat(copy, "tailtain", length % 9);
  s->u[20] = strnlen(copy, 9) + 16 * (strrchr(copy, 'a') - copy) + 4096 * strspn(copy, "?YZ");
  s->u[21] = strcspn(copy, "_-") + 256 * (strstr(copy, "tai") - copy) + 65536 * !strstr(copy, "tailtain");
  strncpy(s->text, copy, 60);
  memmove(s->text + 3, s->text, length);
  memmove(s->u + 2, s->u + 3, (length & 15) * sizeof *s->u);
  memset(s->d, (int)length, length * sizeof *s->d);
  memset(s->f + 1, 0x3c, 12);
}

struct Pair {
  float x, y;
};
struct Triple {
  float x, y, z;
};
struct Big {
  double values[9];
  short tag;
};
typedef float Four __attribute__((vector_size(16)));

static struct Pair turn(struct Pair p) { return (struct Pair){-p.y, p.x}; }
static struct Triple lift(struct Pair p, float z) { return (struct Triple){p.x, p.y, z}; }
static struct Big scale(struct Big big, int by) {
  big.values[by % 9] *= by;
  return big;
}
static int ascending(uint64_t a, uint64_t b) { return a < b; }
static int descending(uint64_t a, uint64_t b) { return a > b; }
int (*orders[])(uint64_t, uint64_t) = {ascending, descending};
static void order(uint64_t* pair, int (*before)(uint64_t, uint64_t)) {
  if (before(pair[1], pair[0])) pair[0] ^= pair[1], pair[1] ^= pair[0], pair[0] ^= pair[1];
}
static const char* const names[] = {"zero", "one", "two"};
static int grid[3][4][5] = {{{1, 2}}, {{3}, {4, 5, 6}}};
static _Thread_local int per_thread = 5;

static void aggregates(struct State* s) {
  const int n = s->u[0] % 7 + 1;
  struct Pair p = {s->f[0], s->f[1]};
  for (int i = 0; i < n; ++i) p = turn(p);
  *(struct Triple*)(s->f + 2) = lift(p, s->f[9]);
  struct Big big = {{1, 2, 3, s->d[0], 5, 6, 7, 8, 9}, 4};
  s->d[1] = scale(big, n).values[3] + big.values[n];
  Four four = {s->f[10], s->f[11], 3, 4};
  four = four * four + p.x;
  memcpy(s->f + 12, &four, sizeof four);
  for (int size = 1; size <= n; ++size) {
    double table[size][size + 1];
    for (int i = 0; i < size * (size + 1); ++i) table[i % size][i / size] = s->d[i];
    s->d[56 + size] = table[size / 2][size];
  }
  order(s->u + 1, ascending);
  order(s->u + 4, orders[n & 1]);
  s->u[3] = names[n % 3][2] + grid[n & 1][n & 3][n % 5] + (&grid[1][1][2] - &grid[0][0][n % 5]) + per_thread;
}

static void control(struct State* s) {
  uint64_t a = s->u[0], b = s->u[1], count = (a & 15) + 1;
  assert(count > 0);
  switch (count % 3) {  // jumps into the loop, which is then no natural one
    do {
      case 0:
        a += b >> 3;
      case 2:
        b ^= a << 5;
      case 1:
        a *= 3;
    } while (count-- > 3);
  }
  for (uint64_t i = 0; i < (s->u[2] & 7); ++i) {
    const uint64_t kept = a;  // the phis swap
    a = b, b = kept;
    for (int j = 0;; ++j) {
      if (s->u[8 + j] % 11 == i) goto found;
      if (j == 20) break;
      switch (s->u[j] % 1000) {
        case 0 ... 300:
          continue;
        case 999:
          return;
        default:
          ++s->u[30 + i];
      }
    }
  }
  a = ~a;
found:
  s->u[3] = a - 2 * b;
  __atomic_fetch_add(&s->u[4], a, __ATOMIC_SEQ_CST);
}

static void heap(struct State* s) {
  const int n = s->u[0] % 40 + 1;
  char* name = strdup(s->text);
  uint64_t* list = NULL;
  for (int i = 0; i < n; ++i) (list = realloc(list, (i + 1) * sizeof *list))[i] = s->u[i];
  for (int i = 0; i < 40; ++i) {  // far more in all than at any one time
    volatile char *large = malloc(1 << 28), *zeros = calloc(n + i, 3);
    s->u[i] = (large[i] = i) + zeros[n + i] + list[i % n];
    zeros[n + i + 1] = 7;
    free((char*)large), free((char*)zeros);
  }
  void *volatile line = aligned_alloc(64, 64), *page;
  s->u[40] = posix_memalign(&page, 8192, n) + (uintptr_t)line % 64 + (uintptr_t)page % 8192 + strlen(name);
  free(name), free(line), free(list), free(page), free(NULL);
}

static void complex_numbers(struct State* s) {
  const double parts[] = {s->d[0], s->d[1], 0, INFINITY, NAN, -1e200, -INFINITY, 1e30};
  for (int i = 0; i < 16; ++i) {
    const uint64_t pick = s->u[i];
    const double complex z = __builtin_complex(parts[pick & 7], parts[pick >> 3 & 7]);
    const double complex w = __builtin_complex(parts[pick >> 6 & 7], parts[pick >> 9 & 7]);
    const double complex wide = z * w, narrow = (float complex)z * (float complex)w;
    const double results[] = {creal(wide), cimag(wide), creal(narrow) + cabs(z), cimag(narrow) + cargf(w)};
    for (int j = 0; j < 4; ++j) s->d[4 * i + j] = isnan(results[j]) ? 5 : results[j];
  }
}

void kernel(struct State* s) { CASE(s); }

int main(void) {
  uint64_t state = 1;
  for (int trial = 0; trial < 200; ++trial) {
    struct State simulated = {0}, native;
    for (int i = 0; i < 48; ++i) {
      state = state * 6364136223846793005u + 1442695040888963407u;
      simulated.u[i] = state ^ state >> 29;
      simulated.f[i] = simulated.d[i] = (int32_t)(state >> 32) / (i % 2 ? 3e8 : 1e7);
      simulated.text[i] = i < trial % 48 ? 'Y' + (state >> 60) : 0;
    }
    native = simulated;
    kernel(&simulated);
    CASE(&native);
    for (size_t byte = 0; byte < sizeof native; ++byte) {
      if (((char*)&simulated)[byte] != ((char*)&native)[byte])
        return fprintf(stderr, "trial %d differs at byte %zu\n", trial, byte), 1;
    }
  }
}
