// What a kernel gets in place of the C library: a call of NAME that the program does not define inlines
// wafersim_libc_NAME.
#include <errno.h>
#include <stddef.h>
#include <stdint.h>

// Expansions of LLVM's own operations. `unit` is a constant, the bytes moved at a time, and divides `size`.

static uint64_t get(const char* from, size_t i, size_t unit) {
  if (unit == 8) return ((const uint64_t*)from)[i];
  if (unit == 4) return ((const uint32_t*)from)[i];
  if (unit == 2) return ((const uint16_t*)from)[i];
  return from[i];
}

static void put(char* to, size_t i, size_t unit, uint64_t value) {
  if (unit == 8) ((uint64_t*)to)[i] = value;
  if (unit == 4) ((uint32_t*)to)[i] = value;
  if (unit == 2) ((uint16_t*)to)[i] = value;
  if (unit == 1) to[i] = value;
}

void wafersim_fill_units(char* to, uint8_t byte, size_t size, size_t unit) {
  for (size_t i = 0; i < size / unit; ++i) put(to, i, unit, byte * UINT64_C(0x0101010101010101));
}

void wafersim_copy_units(char* to, const char* from, size_t size, size_t unit) {
  for (size_t i = 0; i < size / unit; ++i) put(to, i, unit, get(from, i, unit));
}

void wafersim_move_units(char* to, const char* from, size_t size, size_t unit) {
  if ((uintptr_t)to <= (uintptr_t)from) return wafersim_copy_units(to, from, size, unit);
  for (size_t i = size / unit; i-- > 0;) put(to, i, unit, get(from, i, unit));
}

// Replaces a dividend and a divisor by their quotient and remainder.
void wafersim_divide_wide(unsigned __int128* first, unsigned __int128* second, int is_signed) {
  const int negative = is_signed && (__int128)*first < 0, negative_divisor = is_signed && (__int128)*second < 0;
  const unsigned __int128 divisor = negative_divisor ? -*second : *second;
  unsigned __int128 quotient = negative ? -*first : *first, remainder = 0;
  if (divisor == 0) __builtin_trap();
  for (int bit = 0; bit < 128; ++bit) {
    const int carry = remainder >> 127;
    remainder = remainder << 1 | quotient >> 127;
    const int fits = carry | (remainder >= divisor);
    remainder -= fits ? divisor : 0;
    quotient = quotient << 1 | fits;
  }
  *first = negative != negative_divisor ? -quotient : quotient;
  *second = negative ? -remainder : remainder;
}

// __builtin_powi multiplies in this order, and so rounds differently from pow.
double wafersim_powi(double x, int exponent) {
  double power = exponent % 2 ? x : 1;
  for (int rest = exponent / 2; rest != 0; rest /= 2) x *= x, power *= rest % 2 ? x : 1;
  return exponent < 0 ? 1 / power : power;
}

float wafersim_powif(float x, int exponent) {
  float power = exponent % 2 ? x : 1;
  for (int rest = exponent / 2; rest != 0; rest /= 2) x *= x, power *= rest % 2 ? x : 1;
  return exponent < 0 ? 1 / power : power;
}

// <string.h>

void* wafersim_libc_memset(void* to, int byte, size_t size) { return __builtin_memset(to, byte, size); }
void* wafersim_libc_memcpy(void* to, const void* from, size_t size) { return __builtin_memcpy(to, from, size); }
void* wafersim_libc_memmove(void* to, const void* from, size_t size) { return __builtin_memmove(to, from, size); }

int wafersim_libc_memcmp(const unsigned char* a, const unsigned char* b, size_t size) {
  for (size_t i = 0; i < size; ++i) {
    if (a[i] != b[i]) return a[i] - b[i];
  }
  return 0;
}

void* wafersim_libc_memchr(const unsigned char* bytes, int byte, size_t size) {
  for (size_t i = 0; i < size; ++i) {
    if (bytes[i] == (unsigned char)byte) return (void*)(bytes + i);
  }
  return NULL;
}

size_t wafersim_libc_strlen(const char* text) {
  size_t length = 0;
  while (text[length] != 0) ++length;
  return length;
}

int wafersim_libc_strncmp(const unsigned char* a, const unsigned char* b, size_t most) {
  for (size_t i = 0; i < most; ++i) {
    if (a[i] != b[i] || a[i] == 0) return a[i] - b[i];
  }
  return 0;
}

int wafersim_libc_strcmp(const unsigned char* a, const unsigned char* b) { return wafersim_libc_strncmp(a, b, SIZE_MAX); }

const char* wafersim_libc_strchr(const char* text, int c) {
  for (; *text != (char)c; ++text) {
    if (*text == 0) return NULL;
  }
  return text;
}

char* wafersim_libc_strcpy(char* to, const char* from) {
  for (size_t i = 0; (to[i] = from[i]) != 0;) ++i;
  return to;
}

char* wafersim_libc_strncpy(char* to, const char* from, size_t size) {
  for (size_t i = 0; i < size; ++i) from += (to[i] = *from) != 0;
  return to;
}

char* wafersim_libc_strcat(char* to, const char* from) {
  wafersim_libc_strcpy(to + wafersim_libc_strlen(to), from);
  return to;
}

size_t wafersim_libc_strnlen(const char* text, size_t most) {
  size_t length = 0;
  while (length < most && text[length] != 0) ++length;
  return length;
}

char* wafersim_libc_strncat(char* to, const char* from, size_t most) {
  char* end = to + wafersim_libc_strlen(to);
  for (; most > 0 && *from != 0; --most) *end++ = *from++;
  *end = 0;
  return to;
}

const char* wafersim_libc_strrchr(const char* text, int c) {
  const char* last = NULL;
  do last = *text == (char)c ? text : last;
  while (*text++ != 0);
  return last;
}

const char* wafersim_libc_strstr(const char* text, const char* part) {
  for (size_t matched = 0; part[matched] != 0;) {
    if (text[matched] == 0) return NULL;
    matched = text[matched] == part[matched] ? matched + 1 : 0;
    text += matched == 0;
  }
  return text;
}

static size_t span(const char* text, const char* set, int inside) {
  size_t length = 0;
  while (text[length] != 0 && (wafersim_libc_strchr(set, text[length]) != NULL) == inside) ++length;
  return length;
}

size_t wafersim_libc_strspn(const char* text, const char* set) { return span(text, set, 1); }
size_t wafersim_libc_strcspn(const char* text, const char* set) { return span(text, set, 0); }

// <stdlib.h>. The heap is a local of the kernel, zeroed at each call, and a stack of blocks: the room of a freed block
// is used again once those after it are freed too. Places in it are offsets from its start.

extern struct {
  size_t top;   // the last block, or 0
  size_t peak;  // the end of all that was ever in a block; program.cpp reads these two
  char bytes[(UINT64_C(1) << 44) - 16];
} wafersim_heap;

struct Header {
  size_t size;
  size_t below;  // the block before this one, plus 1 once this one is freed
};

static struct Header* header_of(size_t block) { return (struct Header*)((char*)&wafersim_heap + block) - 1; }
static size_t offset_of(void* block) { return (uintptr_t)block - (uintptr_t)&wafersim_heap; }

void* wafersim_libc_aligned_alloc(size_t alignment, size_t size) {
  const size_t top = wafersim_heap.top, step = alignment < 16 ? 16 : alignment;
  const size_t after_header = (top == 0 ? 16 : top + header_of(top)->size) + sizeof(struct Header);
  const size_t block = after_header + (-((uintptr_t)&wafersim_heap + after_header) & (step - 1));
  if (size > sizeof wafersim_heap || block + size > sizeof wafersim_heap) return NULL;
  header_of(block)->size = size;
  header_of(block)->below = top;
  wafersim_heap.top = block;
  if (block + size > wafersim_heap.peak) wafersim_heap.peak = block + size;
  return (char*)&wafersim_heap + block;
}

void* wafersim_libc_malloc(size_t size) { return wafersim_libc_aligned_alloc(16, size); }

int wafersim_libc_posix_memalign(void** block, size_t alignment, size_t size) {
  return (*block = wafersim_libc_aligned_alloc(alignment, size)) == NULL ? ENOMEM : 0;
}

void* wafersim_libc_calloc(size_t count, size_t size) {
  const size_t untouched = wafersim_heap.peak;
  uint64_t* block = __builtin_mul_overflow(count, size, &size) ? NULL : wafersim_libc_malloc(size);
  if (block == NULL || offset_of(block) >= untouched) return block;
  if (size > untouched - offset_of(block)) size = untouched - offset_of(block);
  for (size_t i = 0; i < (size + 7) / 8; ++i) block[i] = 0;
  return block;
}

// The program's own blocks are left to it.
void wafersim_libc_free(void* block) {
  if (offset_of(block) >= sizeof wafersim_heap) return;
  header_of(offset_of(block))->below |= 1;
  size_t top = wafersim_heap.top;
  while (top != 0 && header_of(top)->below % 2 != 0) top = header_of(top)->below - 1;
  wafersim_heap.top = top;
}

void* wafersim_libc_realloc(uint64_t* old, size_t size) {
  if (old != NULL && offset_of(old) >= sizeof wafersim_heap) __builtin_trap();  // its size is unknown
  const size_t held = old == NULL ? 0 : header_of(offset_of(old))->size;
  if (old != NULL && size <= held) return old;
  // Doubling keeps the copies linear where a block grows a little at a time.
  uint64_t* block = wafersim_libc_malloc(size < 2 * held ? 2 * held : size);
  if (block == NULL) return NULL;
  for (size_t i = 0; i < (held + 7) / 8; ++i) block[i] = old[i];
  wafersim_libc_free(old);
  return block;
}

char* wafersim_libc_strdup(const char* text) {
  char* copy = wafersim_libc_malloc(wafersim_libc_strlen(text) + 1);
  return copy == NULL ? NULL : wafersim_libc_strcpy(copy, text);
}

// <math.h> and the rest of <stdlib.h>

int wafersim_libc_abs(int x) { return x < 0 ? -x : x; }
long wafersim_libc_labs(long x) { return x < 0 ? -x : x; }
long long wafersim_libc_llabs(long long x) { return x < 0 ? -x : x; }
long wafersim_libc_lround(double x) { return __builtin_round(x); }
long wafersim_libc_lroundf(float x) { return __builtin_roundf(x); }
long long wafersim_libc_llround(double x) { return __builtin_round(x); }
long long wafersim_libc_llroundf(float x) { return __builtin_roundf(x); }
long wafersim_libc_lrint(double x) { return __builtin_rint(x); }
long wafersim_libc_lrintf(float x) { return __builtin_rintf(x); }
long long wafersim_libc_llrint(double x) { return __builtin_rint(x); }
long long wafersim_libc_llrintf(float x) { return __builtin_rintf(x); }

double wafersim_libc_modf(double x, double* whole) {
  *whole = __builtin_trunc(x);
  return __builtin_copysign(__builtin_isinf(x) ? 0 : x - *whole, x);
}

float wafersim_libc_modff(float x, float* whole) {
  double wide;
  const float fraction = wafersim_libc_modf(x, &wide);
  *whole = wide;
  return fraction;
}

double wafersim_libc_frexp(double x, int* exponent) {
  *exponent = 0;
  if (x == 0 || !__builtin_isfinite(x)) return x;
  const int subnormal = __builtin_fabs(x) < 0x1p-1022;
  union {
    double real;
    uint64_t bits;
  } normal = {subnormal ? x * 0x1p64 : x};
  *exponent = (int)(normal.bits >> 52 & 0x7ff) - 1022 - 64 * subnormal;
  normal.bits = (normal.bits & ~(UINT64_C(0x7ff) << 52)) | UINT64_C(1022) << 52;
  return normal.real;
}

float wafersim_libc_frexpf(float x, int* exponent) { return wafersim_libc_frexp(x, exponent); }

// <complex.h>

double wafersim_libc_cabs(double _Complex z) { return __builtin_hypot(__real__ z, __imag__ z); }
float wafersim_libc_cabsf(float _Complex z) { return __builtin_hypotf(__real__ z, __imag__ z); }
double wafersim_libc_carg(double _Complex z) { return __builtin_atan2(__imag__ z, __real__ z); }
float wafersim_libc_cargf(float _Complex z) { return __builtin_atan2f(__imag__ z, __real__ z); }

// A part of a factor, with only the direction left of an infinite one, and 0 for a NaN.
static double direction(double part, int infinite) {
  return infinite || __builtin_isnan(part) ? __builtin_copysign(__builtin_isinf(part) != 0, part) : part;
}

// clang multiplies in line, and calls for help if both parts come out as NaN. C's Annex G then wants an infinity if a
// factor is infinite or a partial product has overflowed.
static double _Complex recover_product(double a, double b, double c, double d, int overflowed) {
  const int first = __builtin_isinf(a) | __builtin_isinf(b), second = __builtin_isinf(c) | __builtin_isinf(d);
  const double scale = first | second | overflowed ? __builtin_inf() : __builtin_nan("");
  a = direction(a, first), b = direction(b, first), c = direction(c, second), d = direction(d, second);
  return __builtin_complex(scale * (a * c - b * d), scale * (a * d + b * c));
}

static int any_infinite(double p, double q, double r, double s) {
  return __builtin_isinf(p) | __builtin_isinf(q) | __builtin_isinf(r) | __builtin_isinf(s);
}

double _Complex wafersim_libc___muldc3(double a, double b, double c, double d) {
  return recover_product(a, b, c, d, any_infinite(a * c, b * d, a * d, b * c));
}

float _Complex wafersim_libc___mulsc3(float a, float b, float c, float d) {
  return recover_product(a, b, c, d, any_infinite(a * c, b * d, a * d, b * c));
}

// <omp.h>: the program is sequential.

int wafersim_libc_omp_get_thread_num(void) { return 0; }
int wafersim_libc_omp_get_num_threads(void) { return 1; }
int wafersim_libc_omp_get_max_threads(void) { return 1; }
