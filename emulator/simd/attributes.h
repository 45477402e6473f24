// How the emulator's own functions are compiled into a kernel.
#pragma once

#ifndef AQ_CHECKED
#define AQ_CHECKED 0
#endif

// For the emulator's own code in a checked kernel: its loads, stores and branches are not the kernel's, and must not be
// watched as if they were. Without the second attribute the result is the same, but slower.
#if __has_attribute(no_sanitize_coverage)
#define AQ_UNWATCHED __attribute__((no_sanitize_thread, no_sanitize_coverage))
#else
#define AQ_UNWATCHED __attribute__((no_sanitize_thread))
#endif

// Mark every function and lambda of the kernel API with these.
#if AQ_CHECKED
#define AQ_LAMBDA AQ_UNWATCHED
#define AQ_INLINED_IF_FAST
#define AQ_UNROLL
#else
// Only when all of a vector function is inlined do registers leave memory and full masks vanish.
#define AQ_LAMBDA __attribute__((always_inline))
#define AQ_INLINED_IF_FAST AQ_LAMBDA
#ifndef AQ_UNROLL
#define AQ_UNROLL _Pragma("GCC unroll 16")
#endif
#endif
#define AQ_INLINE inline AQ_LAMBDA

// A template parameter that CANN declares as `const Config&`. g++ 12 crashes on a reference to a constant of a function
// template, and python/ascquant/emulator/compiler.py then tries C++20.
#if __cplusplus > 201703L
#define AQ_CONFIG(Config) Config
#else
#define AQ_CONFIG(Config) const Config&
#endif
