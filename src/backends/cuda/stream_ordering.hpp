// Events and waits, from the arguments of calls. CUPTI's own records of them would
// make it intercept every call until it is finalised.
#pragma once

#include "backends/cuda/call_recorder.hpp"
#include "backends/cuda/driver.hpp"

namespace gpuprof::cuda {

/// A stream that was passed to a driver call.
struct StreamArgument {
  const Callback& call;
  CUstream handle;

  /// The number that activity records have for it. Empty if CUPTI does not know the stream.
  core::MaybeCount id(const Cupti& cupti) const;

  /// False while the stream is being captured into a graph, and for an invalid stream.
  bool executes_work(const Driver& driver) const;
};

/// Writes the signal or wait that a successful call stands for, if there is one.
void write_ordering(const Callback& call, const Cupti& cupti, const Driver& driver,
                    bool may_be_capturing);

}  // namespace gpuprof::cuda
