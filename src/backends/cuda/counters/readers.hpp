// The counter readers, and the diagnostics that they share.
#pragma once

#include "backends/cuda/counters/counter_reader.hpp"
#include "backends/cuda/counters/metric_catalog.hpp"

namespace gpuprof::cuda {

// These throw CounterError.
std::shared_ptr<CounterReader> make_kernel_counters(const CounterReader::Setting& setting);
std::shared_ptr<CounterReader> make_device_sampler(const CounterReader::Setting& setting);
std::shared_ptr<CounterReader> make_pc_sampler(const CounterReader::Setting& setting);

void report_unavailable(const CounterReader::Setting& setting, const CounterError& error);
void report_unknown(const CounterReader::Setting& setting, const MetricPlan& plan);

}  // namespace gpuprof::cuda
