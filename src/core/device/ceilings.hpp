// Lists of ceilings, and the cache that keeps them for each device and driver.
#pragma once

#include <gpuprof/events.hpp>

#include <array>

namespace gpuprof::core {

inline constexpr std::array resources{
    Resource::fp32,        Resource::fp64,       Resource::fp16,        Resource::tensor,
    Resource::tensor_tf32, Resource::tensor_fp8, Resource::tensor_fp64, Resource::dram,
    Resource::l2,          Resource::l1};

/// Rates and amounts stay within this, so that no quotient of them overflows.
inline constexpr double largest_amount = 1e30;

constexpr bool is_rate(double per_second) {
  return per_second >= 1 && per_second <= largest_amount;
}

/// Finds the resource's ceiling, or inserts one so that the list stays sorted by resource.
Ceiling& ceiling_of(std::vector<Ceiling>& ceilings, Resource resource);

/// Takes from `more` the rates that `ceilings` lacks. Unknown resources and impossible rates, which
/// a newer or a damaged file may have, are left out.
void fill_in(std::vector<Ceiling>& ceilings, const std::vector<Ceiling>& more);
std::vector<Ceiling> valid_ceilings(const std::vector<Ceiling>& ceilings);

/// Whether the device matches `choice`, which is spelled as PeakOptions::device is.
bool is_chosen(const Device& device, const std::string& choice);

/// The device's file in the cache; empty if the user has no folder for it.
std::string cache_path(const Device& device);

/// The device with its cached ceilings filled in. A missing or damaged file adds nothing.
Device with_cached_ceilings(Device device);

/// Replaces the device's cached ceilings. Throws Error.
void cache_ceilings(const Device& device);

}  // namespace gpuprof::core
