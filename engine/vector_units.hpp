// The build targets every processor of its architecture, so loops use the vectors that all of them have (SSE2, NEON).
// A function marked WAFERSIM_WIDE_VECTORS is compiled again for AVX2, and the loader picks what the host can run.
// Mark only loops that work element by element: their results then have the same bits either way.
#pragma once

// clang cannot clone templates, and the loader would make its choice before ThreadSanitizer has started.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define WAFERSIM_WIDE_VECTORS [[gnu::target_clones("avx2", "default")]]
#else
#define WAFERSIM_WIDE_VECTORS
#endif
