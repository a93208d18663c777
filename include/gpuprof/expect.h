/* The predicates of expect.hpp, for test frameworks in other languages. */
#ifndef GPUPROF_EXPECT_H
#define GPUPROF_EXPECT_H

#include <gpuprof/results.h>

/* NOLINTBEGIN(modernize-*): this header is C */
#ifdef __cplusplus
extern "C" {
#endif

typedef struct gpuprof_predicate gpuprof_predicate;

/* `what` is "launches", "copies_to_host", "copies_to_device", "copies_bytes", "synchronises",
   "uses_streams" or "allocates". Only "launches" takes a `kernel`, and NULL means any. */
GPUPROF_API gpuprof_predicate* gpuprof_expect_count(const char* what, uint64_t least, uint64_t most,
                                                    const char* kernel);
/* `what` is "has_grid" or "has_block". */
GPUPROF_API gpuprof_predicate* gpuprof_expect_size(const char* what, uint64_t x, uint64_t y,
                                                   uint64_t z, const char* kernel);
GPUPROF_API gpuprof_predicate* gpuprof_expect_takes_under(double limit_ns);
GPUPROF_API gpuprof_predicate* gpuprof_expect_complete(void);

/* `how` is "and" or "or", or else "not" or "each_call", which ignore `second`. The caller still
   owns both. */
GPUPROF_API gpuprof_predicate* gpuprof_expect_combine(const char* how,
                                                      const gpuprof_predicate* first,
                                                      const gpuprof_predicate* second);

/* `subject` is from gpuprof_profile_overview or gpuprof_profile_scope. The result's values are
   "truth" (the text "holds", "fails" or "unknown"), "subject", "description" and "evidence". */
GPUPROF_API gpuprof_result* gpuprof_predicate_check(const gpuprof_predicate* predicate,
                                                    const gpuprof_result* subject);

/* Accepts NULL. */
GPUPROF_API void gpuprof_predicate_free(gpuprof_predicate* predicate);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
