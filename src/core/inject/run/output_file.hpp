// Which of a run's processes gets the output file, and what the others write.
#pragma once

#include "core/capture/capture.hpp"
#include "core/inject/run/settings.hpp"

namespace gpuprof::run {

/// The record with which every file of a run starts.
std::string run_mark(const RunIdentity& run);

/// Makes this process's file, with `head` in it: at `path` unless another process of the run or an
/// older file is there, and otherwise at PATH.PID. Throws Error.
File create_exclusively(const std::string& path, std::string_view head, const RunIdentity& run,
                        bool force);

/// Reserves the name for the run with a capture that says why it holds nothing. It replaces an
/// older file only by `force`, and never one that a process of the run has written. Throws Error.
void write_placeholder(const std::string& path, const RunIdentity& run,
                       const Diagnostic& diagnostic, bool force);
void remove_placeholder(const std::string& path, const RunIdentity& run);

}  // namespace gpuprof::run
