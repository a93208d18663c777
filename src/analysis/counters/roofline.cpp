#include <gpuprof/error.hpp>

#include <set>

#include "analysis/counters/analyses.hpp"
#include "core/device/metric_names.hpp"

namespace gpuprof::counters {
namespace {

// The variants of rows. A row from counters uses the bits of known_in, so that launches with
// different counters stay apart.
constexpr std::uint64_t without_figures = 0;
constexpr std::uint64_t declared = std::uint64_t{1} << 32;

std::vector<Device> with_all_ceilings(std::vector<Device> devices,
                                      const std::vector<SuppliedCeiling>& supplied) {
  for (Device& device : devices) device = core::with_cached_ceilings(std::move(device));
  for (const SuppliedCeiling& one : supplied) {
    if (!core::is_rate(one.per_second) || one.resource > core::resources.back())
      throw Error("a supplied ceiling must be from 1 to 1e30 FLOPs or bytes a second");
    bool used = one.device.empty();
    for (Device& device : devices) {
      if (!core::is_chosen(device, one.device)) continue;
      core::ceiling_of(device.ceilings, one.resource).supplied = one.per_second;
      used = true;
    }
    if (!used)
      throw Error("the profile has no device \"" + one.device + "\" to supply a ceiling to");
  }
  return devices;
}

/// Whether a missing amount is worth reporting. Few chips have every tensor type, and declared
/// FLOPs are complete whatever their type.
bool is_expected(Resource resource, bool is_declared, const Device& device) {
  if (is_declared) return resource == Resource::dram;
  return (resource <= Resource::tensor || is_memory(resource)) &&
         core::can_be_counted(resource, device);
}

}  // namespace

void place_under_roofs(RooflinePoint& point, const Amounts& amounts, std::optional<double> time_ns,
                       const Device& device) {
  const std::vector<Ceiling>& ceilings = device.ceilings;
  const auto rate_of = [&](double amount) {
    return time_ns > 0 ? std::optional(amount * 1e9 / *time_ns) : std::nullopt;
  };
  if (!rate_of(0)) point.missing.emplace_back("time");
  // The memories come last, when the FLOPs have been added up.
  for (const Resource resource : core::resources) {
    const std::optional<double>& amount = amounts[raw(resource)];
    if (!amount) {
      if (is_expected(resource, point.declared, device))
        point.missing.emplace_back(to_string(resource));
      continue;
    }
    Demand& demand = point.demands.emplace_back(Demand{resource, *amount, rate_of(*amount)});
    if (!is_memory(resource)) {
      point.flops = point.flops.value_or(0) + *amount;
    } else if (point.flops && *amount >= 1) {
      demand.intensity = *point.flops / *amount;
    }
    const auto ceiling = std::ranges::find(ceilings, resource, &Ceiling::resource);
    if (ceiling != ceilings.end()) demand.ceiling = ceiling->per_second();
    if (!demand.ceiling && *amount > 0)
      point.missing.push_back(std::string(to_string(resource)) + " ceiling");
    if (!demand.ceiling || !demand.per_second) continue;
    demand.share = *demand.per_second / *demand.ceiling;
    if (demand.share > point.share.value_or(0)) {
      point.roof = resource;
      point.share = demand.share;
    }
  }
  if (point.flops) point.flops_per_second = rate_of(*point.flops);
}

RooflineAnalysis roofline_of(const Launched& launched,
                             const std::vector<SuppliedCeiling>& supplied) {
  const std::vector<Device> devices = with_all_ceilings(launched.timeline.devices, supplied);
  const CountedAmounts counted(launched);
  const Declarations declarations(launched);
  Grouping<Amounts> grouping(launched);
  Grouping<Amounts> mixed(launched);
  std::set<Index> used;
  launched.for_each([&](const DeviceOperation& operation) {
    used.insert(launched.device_of(operation));
    const Amounts amounts = counted.of(operation);
    const std::uint64_t known = known_in(amounts);
    if (known != 0)
      grouping.add_to_both(operation, known, [&](Amounts& sum) { add(sum, amounts); });

    const Declaration* declaration = declarations.of(operation);
    if (declaration != nullptr) {
      const auto add_once = [&](Amounts& sum) {
        if (declaration->first == &operation) add(sum, declaration->amounts);
      };
      // Scope calls that declare no bytes get their own row, or they would lower the others' rate.
      const std::uint64_t variant = declared + (declaration->amounts[raw(Resource::dram)] ? 0 : 1);
      grouping.add_to_scopes(operation, declaration->span, variant, add_once);
      if (declaration->one_kernel) {
        add_once(grouping.add_to_kernel(operation, variant));
      } else {
        add_once(mixed.add_to_scope(operation, declaration->span, variant));
      }
    }
    if (known == 0 && (declaration == nullptr || !declaration->one_kernel))
      grouping.add_to_kernel(operation, without_figures);
  });

  const auto place = [&](RooflinePoint& point, const Amounts& amounts, std::uint64_t variant,
                         Index device) {
    point.declared = variant >= declared;
    place_under_roofs(point, amounts, point.time_ns, devices[device]);
  };
  RooflineAnalysis found{grouping.rows<RooflinePoint>(place),
                         {},
                         declarations.diagnostics,
                         mixed.rows<RooflinePoint>(place).scopes};
  for (const Index device : used) found.devices.push_back(devices[device]);
  return found;
}

}  // namespace gpuprof::counters
