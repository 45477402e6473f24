#pragma once

// For the emulator's own code in a checked kernel: its loads, stores and branches are not the kernel's, and must not be
// watched as if they were. Without the second attribute the result is the same, but slower.
#if __has_attribute(no_sanitize_coverage)
#define AQ_UNWATCHED __attribute__((no_sanitize_thread, no_sanitize_coverage))
#else
#define AQ_UNWATCHED __attribute__((no_sanitize_thread))
#endif
