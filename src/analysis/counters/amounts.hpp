// Where a roofline's FLOPs and bytes come from: counters, or what the user declares.
#pragma once

#include "analysis/counters/grouping.hpp"
#include "core/device/ceilings.hpp"

namespace gpuprof::counters {

/// FLOPs or bytes, by resource.
using Amounts = std::array<std::optional<double>, core::resources.size()>;

void add(Amounts& sum, const Amounts& more);

/// A bit for each amount that is known.
std::uint64_t known_in(const Amounts& amounts);

/// Converts GPUPROF_WORK's arguments. 0 bytes means that the bytes are unknown.
Amounts declared_amounts(double flops, double bytes, Resource precision);

/// Evaluates core::formulas.
class CountedAmounts {
 public:
  explicit CountedAmounts(const Launched& launched);
  Amounts of(const DeviceOperation& operation) const;

 private:
  bool only_moves(const DeviceOperation& operation, const Amounts& amounts) const;

  const Launched& launched_;
  std::vector<std::vector<Index>> names_;  // for each formula and term
};

/// A scope call that declares work, which covers its kernels except those of inner scope calls that
/// declare their own.
struct Declaration {
  Index span = 0;
  Amounts amounts = {};
  const DeviceOperation* first = nullptr;
  bool one_kernel = true;  // all have the same name
  bool usable = true;
  bool knows_bytes = true;
};

class Declarations {
 public:
  explicit Declarations(const Launched& launched);

  /// Null if no usable declaration covers the launch.
  const Declaration* of(const DeviceOperation& operation) const;

  /// Why the other declarations cannot be used.
  std::vector<Diagnostic> diagnostics;

 private:
  std::vector<Declaration> all_;
  std::vector<Index> of_span_;
};

}  // namespace gpuprof::counters
