/* The assertion of the frozen clients, which use no test framework. */
#ifndef GPUPROF_TESTS_COMPATIBILITY_CHECK_H
#define GPUPROF_TESTS_COMPATIBILITY_CHECK_H

/* NOLINTBEGIN(modernize-*,misc-use-anonymous-namespace): this header is C */
#include <stdio.h>

static int failures = 0;

static void fail(int line, const char* condition) {
  fprintf(stderr, "line %d failed: %s\n", line, condition);
  ++failures;
}
#define CHECK(...) ((__VA_ARGS__) ? (void)0 : fail(__LINE__, #__VA_ARGS__))
/* NOLINTEND(modernize-*,misc-use-anonymous-namespace) */

#endif
