/* Events and the rows of views, as columns. docs/c-api.md is the guide.
   A call that fails returns NULL or a status, and gpuprof_last_error gives the cause. */
#ifndef GPUPROF_RESULTS_H
#define GPUPROF_RESULTS_H

#include <gpuprof/gpuprof.h>

/* NOLINTBEGIN(modernize-*): this header is C */
#ifdef __cplusplus
extern "C" {
#endif

/* Tables */

/* It holds a copy of its data, so it may outlive what it was made from. */
typedef struct gpuprof_table gpuprof_table;

typedef enum gpuprof_column_type {
  GPUPROF_COLUMN_UNKNOWN = 0,  /* no row has a value, and `values` is NULL */
  GPUPROF_COLUMN_BOOL = 1,     /* uint8_t */
  GPUPROF_COLUMN_INT64 = 2,    /* int64_t */
  GPUPROF_COLUMN_UINT64 = 3,   /* uint64_t; only where a value is too large for int64_t */
  GPUPROF_COLUMN_DOUBLE = 4,   /* double */
  GPUPROF_COLUMN_TEXT = 5,     /* int32_t: the index of one of the column's distinct texts */
  GPUPROF_COLUMN_TEXT_LIST = 6 /* the same, and that text has a NUL after each item of the list */
} gpuprof_column_type;

typedef struct gpuprof_column {
  const char* name;
  int64_t type;       /* a gpuprof_column_type */
  const void* values; /* one for each row; 0, or the index -1, where it is not known */
  /* For each row, 1 if its value is known and otherwise 0. NULL if all are known. */
  const uint8_t* known;
  /* Text i is the bytes of text_bytes from text_offsets[i] up to text_offsets[i + 1]. They are as
     the program gave them, and so need not be UTF-8. */
  uint64_t text_count;
  const int64_t* text_offsets;
  const char* text_bytes;
} gpuprof_column;

GPUPROF_API uint64_t gpuprof_table_rows(const gpuprof_table* table);

/* These last as long as the table. NULL past the last column, or if none has the name. */
GPUPROF_API const gpuprof_column* gpuprof_table_column(const gpuprof_table* table, uint64_t index);
GPUPROF_API const gpuprof_column* gpuprof_table_find(const gpuprof_table* table, const char* name);

/* Every event of one sort, in order of time: "activities", "api_calls", "scope_calls", "waits" or
   "allocations". The columns are the fields in events.hpp. It fails if only totals were kept. */
GPUPROF_API gpuprof_table* gpuprof_profile_events(const gpuprof_profile* profile, const char* sort);

/* A row for each key of gpuprof_settings_set, with the columns key, field, flag, value, help and
   used_by. That is a list of "recording", "report", "export", "diff", "benchmark" and "peaks". */
GPUPROF_API gpuprof_table* gpuprof_settings_describe(void);

/* Results */

/* What a view, a benchmark, a comparison or another question gave: named tables, and mostly text.
   The table "values" has one row, with the figures that belong to no other table. A result keeps
   alive the data that it needs. */
typedef struct gpuprof_result gpuprof_result;

/* NULL past the last. */
GPUPROF_API const char* gpuprof_result_table_name(const gpuprof_result* result, uint64_t index);
GPUPROF_API gpuprof_table* gpuprof_result_table(const gpuprof_result* result, const char* name);

/* `format` is "table" (also for NULL) or "json", for a view also "csv", and for a comparison also
   "markdown". Pass the text to gpuprof_string_free. */
GPUPROF_API char* gpuprof_result_text(const gpuprof_result* result, const char* format);

/* Any view that gpuprof_view_name lists. Its tables and columns are the arrays and keys of its
   JSON, and it also has "diagnostics". `settings` may be NULL. */
GPUPROF_API gpuprof_result* gpuprof_profile_view(const gpuprof_profile* profile, const char* view,
                                                 const gpuprof_settings* settings);

/* The profile's length and completeness, and the tables "diagnostics", "devices" and "clocks". */
GPUPROF_API gpuprof_result* gpuprof_profile_overview(const gpuprof_profile* profile);

/* One scope with all that is nested in it, as Profile::scope finds it by its name or by its path.
   The values are its row of the scopes view. The tables are "activities" and "api_calls". */
GPUPROF_API gpuprof_result* gpuprof_profile_scope(const gpuprof_profile* profile, const char* name);
GPUPROF_API gpuprof_result* gpuprof_profile_scope_path(const gpuprof_profile* profile,
                                                       const char* const* names, uint64_t count);

/* The run's length as recorded, and as predicted with all of the settings' "what_if". */
GPUPROF_API gpuprof_status gpuprof_profile_what_if(const gpuprof_profile* profile,
                                                   const gpuprof_settings* settings,
                                                   int64_t* window_ns, int64_t* predicted_ns);

/* These accept NULL. */
GPUPROF_API void gpuprof_table_free(gpuprof_table* table);
GPUPROF_API void gpuprof_result_free(gpuprof_result* result);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
