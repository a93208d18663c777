#include "analysis/aggregate/totals.hpp"

#include <algorithm>

namespace gpuprof::analysis {
namespace {

using namespace core;

constexpr Index max_depth = 1024;

template <class T>
void add_into(T& sum, T more) {
  sum = saturating_add(sum, std::max<T>(more, 0));
}

void add_into(std::optional<std::int64_t>& sum, std::optional<std::int64_t> more) {
  if (more) add_into(sum ? *sum : sum.emplace(), *more);
}

void add_figures(ScopeTotal& sum, const ScopeTotal& more, std::int64_t offset_ns) {
  sum.first_use_ns = std::min(sum.first_use_ns, saturating_add(more.first_use_ns, offset_ns));
  for (const auto count : {&ScopeTotal::calls, &ScopeTotal::cut, &ScopeTotal::kernels,
                           &ScopeTotal::copies, &ScopeTotal::operations, &ScopeTotal::allocations,
                           &ScopeTotal::allocated_bytes, &ScopeTotal::inferred_operations}) {
    add_into(sum.*count, more.*count);
  }
  add_into(sum.host_ns, more.host_ns);
  add_into(sum.gpu_ns, more.gpu_ns);
  add_into(sum.busy_ns, more.busy_ns);
  add_into(sum.span_ns, more.span_ns);
  sum.copied_bytes = add_known(sum.copied_bytes, more.copied_bytes);
  sum.peak_bytes = std::max(sum.peak_bytes, more.peak_bytes);
}

void add_row(Totals::Row& sum, const Totals::Row& more) {
  sum.merge(more);
  sum.compact();
}

void add_durations(Distribution& sum, const Distribution& more) {
  sum.merge(more);
  sum.compact();
}

void for_each_distribution(auto& totals, auto&& visit) {
  for (auto& scope : totals.scopes) {
    for (auto& entry : scope.own) visit(entry.second.time);
    visit(scope.host_per_call);
    visit(scope.busy_per_call);
  }
  for (auto& entry : totals.calls) visit(entry.second.time);
}

Totals::Scope new_scope(Index parent, Index name, Index depth) {
  return {parent, name, depth, {.first_use_ns = time_limit, .copied_bytes = 0}, {}};
}

}  // namespace

void Totals::Row::merge(const Row& other) {
  add_into(calls, other.calls);
  time.merge(other.time);
  replayed.merge(other.replayed);
  bytes = add_known(bytes, other.bytes);
  runs_on_host = runs_on_host || other.runs_on_host;
}

Totals::Totals() {
  const Index unnamed = names.intern("");
  scopes = {new_scope(no_index, unnamed, 0), new_scope(whole, unnamed, 0)};
}

Index Totals::child(Index parent, std::string_view name) {
  if (scopes[parent].depth == max_depth) parent = scopes[parent].parent;
  const auto key = [&](Index of) { return (std::uint64_t{parent} << 32) | of; };
  if (scopes.size() >= max_scopes && !children_.contains(key(names.find(name))))
    name = other_scopes;
  const Index interned = names.intern(name);
  const auto [entry, added] = children_.try_emplace(key(interned));
  if (added) entry->second = add_to(scopes, new_scope(parent, interned, scopes[parent].depth + 1));
  return entry->second;
}

Totals::Row& Totals::activity(Index scope, std::string_view name, ActivityKey key) {
  constexpr std::size_t max_kernel_rows = std::size_t{1} << 18;
  auto& own = scopes[scope].own;
  key.name = names.find(name);
  if (const auto known = own.find(key); known != own.end()) return known->second;
  if (key.kind == ActivityKind::kernel && max_scopes != ~std::size_t{0} && name != other_kernels) {
    if (kernel_rows_ == max_kernel_rows ||
        (kernel_names_.size() == max_kernel_names && !kernel_names_.contains(key.name))) {
      name = other_kernels;
    } else {
      ++kernel_rows_;
      kernel_names_.insert(names.intern(name));
    }
  }
  key.name = names.intern(name);
  return own[key];
}

std::uint64_t Totals::calls_of_other_scopes() const {
  const Index name = names.find(other_scopes);
  std::uint64_t count = 0;
  for (const Scope& scope : scopes) add_into(count, scope.name == name ? scope.figures.calls : 0);
  return count;
}

std::uint64_t Totals::launches_of_other_kernels() const {
  const Index name = names.find(other_kernels);
  std::uint64_t count = 0;
  for (const Scope& scope : scopes) {
    for (const auto& [key, row] : scope.own) add_into(count, key.name == name ? row.calls : 0);
  }
  return count;
}

void Totals::add(const WindowTotal& more) {
  for (const auto count :
       {&WindowTotal::kept, &WindowTotal::invalid, &WindowTotal::untimed, &WindowTotal::pending,
        &WindowTotal::cut_at_start, &WindowTotal::launches_without_work}) {
    add_into(window.*count, more.*count);
  }
  add_into(window.measured_cost_ns, more.measured_cost_ns);
  add_into(window.beside_scopes_ns, more.beside_scopes_ns);
  window.duration_ns = std::min(
      window.duration_ns + std::clamp<std::int64_t>(more.duration_ns, 0, time_limit), time_limit);
  if (more.knows_allocations)
    window.knows_allocations = *more.knows_allocations && window.knows_allocations.value_or(true);
}

void Totals::add(const Totals& other, std::int64_t offset_ns) {
  const auto ours = [&](Index name) { return names.intern(other.names[name]); };
  std::vector<Index> places;
  for (const Scope& scope : other.scopes) {
    const auto position = static_cast<Index>(places.size());
    places.push_back(position <= outside ? position
                                         : child(places[scope.parent], other.names[scope.name]));
    Scope& sum = scopes[places.back()];
    add_figures(sum.figures, scope.figures, offset_ns);
    add_durations(sum.host_per_call, scope.host_per_call);
    add_durations(sum.busy_per_call, scope.busy_per_call);
    for (const auto& [key, row] : scope.own)
      add_row(activity(places.back(), other.names[key.name],
                       {{}, key.kind, ours(key.backend), key.device}),
              row);
  }
  for (const auto& [key, row] : other.calls)
    add_row(calls[{ours(key.first), ours(key.second)}], row);
  add(other.window);
  if (other.projection) (projection ? *projection : projection.emplace()).add(*other.projection);
}

void Totals::limit_values(std::size_t count) {
  std::size_t values = 0;
  for_each_distribution(*this, [&](const Distribution& one) { values += one.distinct_values(); });
  if (values <= count) return;
  for_each_distribution(*this, [](Distribution& one) {
    if (one.distinct_values() > 64) one.round();
  });
}

bool Totals::rounded() const {
  bool any = false;
  for_each_distribution(*this, [&](const Distribution& one) { any = any || one.rounded(); });
  return any;
}

void Totals::write(Capture& capture) const {
  std::string block;
  const auto put = [&](const auto& record) {
    encode_onto(block, record);
    if (block.size() >= std::size_t{1} << 16)
      capture.append(ThreadId::none, std::exchange(block, {}));
  };
  put(window);
  for (std::size_t index = 0; index < scopes.size(); ++index) {
    const Scope& scope = scopes[index];
    ScopeTotal record = scope.figures;
    record.parent = index != whole ? scope.parent : 0;
    record.name = names[scope.name];
    record.number = index;
    const std::string host = scope.host_per_call.encode();
    const std::string busy = scope.busy_per_call.encode();
    record.host_durations = host;
    record.busy_durations = busy;
    put(record);
    for (const auto& [key, row] : scope.own) {
      put(ActivityTotal{index, names[key.name], key.kind, names[key.backend], key.device, row.calls,
                        row.bytes, row.time.encode(), row.runs_on_host, row.replayed.encode()});
    }
  }
  for (const auto& [key, row] : calls)
    put(CallTotal{names[key.first], names[key.second], row.calls, row.time.encode()});
  if (projection) {
    put(projection->run);
    for (const auto& [key, row] : projection->rows) put(Projection::record_of(key, row));
  }
  capture.append(ThreadId::none, block);
}

void Totals::Reader::read(RecordKind kind, std::string_view body) {
  if (!totals) totals.emplace();
  dispatch_any(kind, body,
               [this](const auto& record) -> decltype(this->add(record)) { add(record); });
}

void Totals::Reader::add(const ScopeTotal& record) {
  const auto parent = scopes_.find(record.parent);
  const bool has_parent = parent != scopes_.end() && parent->second != outside;
  const Index place = record.number <= outside
                          ? static_cast<Index>(record.number)
                          : totals->child(has_parent ? parent->second : whole, record.name);
  scopes_[record.number] = place;
  Scope& scope = totals->scopes[place];
  add_figures(scope.figures, record, 0);
  add_durations(scope.host_per_call, Distribution::decode(record.host_durations));
  add_durations(scope.busy_per_call, Distribution::decode(record.busy_durations));
}

void Totals::Reader::add(const ActivityTotal& record) {
  const auto scope = scopes_.find(record.scope);
  const ActivityKey key{totals->names.intern(record.name),
                        record.kind <= ActivityKind::release ? record.kind : ActivityKind::other,
                        totals->names.intern(record.backend), record.device};
  add_row(totals->scopes[scope != scopes_.end() ? scope->second : outside].own[key],
          {record.calls, Distribution::decode(record.durations), record.bytes, record.runs_on_host,
           Distribution::decode(record.replayed_durations)});
}

void Totals::Reader::add(const CallTotal& record) {
  add_row(totals->calls[{totals->names.intern(record.name), totals->names.intern(record.backend)}],
          {record.calls, Distribution::decode(record.durations)});
}

}  // namespace gpuprof::analysis
