// The table of records: each kind's traits, checked at compile time and found by its number.
#pragma once

#include <array>
#include <type_traits>

#include "core/capture/collective_records.hpp"
#include "core/capture/pc_records.hpp"
#include "core/capture/records.hpp"
#include "core/capture/stack_records.hpp"
#include "core/capture/total_records.hpp"

namespace gpuprof::core {

// clang-format off
template <class Record> concept HasStruct = requires { sizeof(Record); };
template <class Record> concept HasTraits = requires { Record::traits; };
template <class Record> concept HasTime = requires { &Record::time; } || requires { &Record::start; };
// clang-format on

/// The field by which a record is cut.
template <HasTime Record>
auto& time_of(Record& record) {
  if constexpr (requires { record.time.value; }) {
    return record.time.value;
  } else if constexpr (requires { record.time; }) {
    return record.time;
  } else {
    return record.start;
  }
}

template <class Record, RecordKind kind>
constexpr RecordTraits checked_traits() {
  static_assert(HasStruct<Record>, "every record kind needs a struct");
  static_assert(HasTraits<Record>, "every record needs its GPUPROF_TRAITS");
  static_assert(Record::record_kind == kind, "a record's GPUPROF_RECORD must name its own kind");
  static_assert(Record::traits.cut != CutRule::by_time || HasTime<Record>,
                "a record that is cut by time needs a field `time` or `start`");
  return Record::traits;
}

inline constexpr auto record_table = [] {
  std::array<RecordTraits, 256> table{};
#define GPUPROF_ENTRY(number, name, Record) \
  table[number] = checked_traits<struct Record, RecordKind::name>();
  GPUPROF_RECORD_KINDS(GPUPROF_ENTRY)
#undef GPUPROF_ENTRY
  return table;
}();

constexpr RecordTraits traits_of(RecordKind kind) {
  return record_table[raw(kind)];
}

/// Whether Completeness counts records of this kind.
constexpr bool is_counted(RecordKind kind) {
  return traits_of(kind).loss == LossRule::counted;
}

/// What to count when the buffer has no room for a record.
template <class Record>
inline constexpr LossCause drop_cause = is_counted(Record::record_kind) ? LossCause::buffer_full
                                                                        : LossCause::links;

/// Calls visit(std::type_identity<Record>()) for the kind's struct, unless the kind is unknown.
template <class Visit>
void visit_kind(RecordKind kind, Visit&& visit) {
  switch (kind) {
#define GPUPROF_CASE(number, name, Record) \
  case RecordKind::name: return visit(std::type_identity<Record>());
    GPUPROF_RECORD_KINDS(GPUPROF_CASE)
#undef GPUPROF_CASE
  }
}

/// What a reader reports in place of the records that it cannot interpret.
inline constexpr DiagnosticRecord unknown_records{
    Severity::info, "records_unknown", "core",
    "The capture has kinds of record that this version does not know. They are left out.",
    "Read the file with a newer gpuprof."};

}  // namespace gpuprof::core
