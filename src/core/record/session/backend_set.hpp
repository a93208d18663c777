// What Options choose, and whether they can be used.
#pragma once

#include "backends/backend.hpp"

namespace gpuprof::session {

/// Why the options cannot be used; empty if they can.
std::string fault_in(const Options& options);

bool wants(const Options& options, const core::Backend& backend);

/// Adds a diagnostic for each name that no backend has.
void check_names(const Options& options, const core::Backends& backends,
                 std::vector<Diagnostic>& diagnostics);

/// On failure, adds a diagnostic.
bool try_attach(core::Backend& backend, const Options& options,
                std::vector<Diagnostic>& diagnostics);

}  // namespace gpuprof::session
