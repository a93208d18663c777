// Checks the options, and attaches the backends that they select.
#pragma once

#include "backends/backend.hpp"

namespace gpuprof::session {

/// Why the options cannot be used; empty if they can.
std::string validate(const Options& options);

bool is_selected(const Options& options, const core::Backend& backend);

/// Null if there is none of that name.
core::Backend* find_backend(const core::Backends& backends, std::string_view name);

/// The backends that are ready for a window, and why others are not.
struct Attached {
  std::vector<core::Backend*> backends;
  std::vector<Diagnostic> diagnostics;
  Status status;

  /// Adds a diagnostic for each name in the options that no backend has.
  void check_names(const Options& options, const core::Backends& all);

  /// Adds the backend if it attaches, and otherwise a diagnostic.
  void attach(core::Backend& backend, const Options& options);
};

}  // namespace gpuprof::session
