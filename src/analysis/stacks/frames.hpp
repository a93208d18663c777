// Which frames are the user's own, and how a frame is written.
#pragma once

#include <gpuprof/stacks.hpp>

#include <span>

namespace gpuprof::analysis {

/// Sets is_library in each frame of a stack, which has the outermost first.
void mark_library_frames(std::span<StackFrame> frames);

/// The innermost frame that is the user's own, by preference one with a line. Null if there is
/// none.
const StackFrame* call_site_in(std::span<const StackFrame> frames);

/// "train.py:49", or without a line "libwork.so+0x1a2b".
std::string place_of(const StackFrame& frame);

/// The function's name without its parameters and template arguments.
std::string function_of(const StackFrame& frame);

/// "train.py:49 in step".
std::string label_of(const StackFrame& frame);

/// Orders frames by where they are.
struct FrameOrder {
  bool operator()(const StackFrame& left, const StackFrame& right) const;
};

}  // namespace gpuprof::analysis
