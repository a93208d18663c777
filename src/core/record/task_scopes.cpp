#include "core/record/task_scopes.hpp"

#include <gpuprof/range.hpp>

#include <algorithm>
#include <array>
#include <mutex>
#include <unordered_map>

#include "base/process_state.hpp"
#include "core/record/buffer.hpp"
#include "core/record/life_cycle.hpp"
#include "core/record/stacks/python_frames.hpp"

namespace gpuprof::core {
namespace {

using Task = TaskScopes::Task;

/// A generator that is further out than this in a Python stack is not found.
constexpr std::size_t max_task_frames = 512;

struct TaskScope {
  std::uint64_t range;
  bool is_join;  // the range is another's, and does not end with this scope
};

struct OpenTasks {
  std::mutex mutex;
  std::unordered_map<Task, std::vector<TaskScope>> scopes;  // the innermost last; never empty
};

ProcessState<OpenTasks> open_tasks;
std::atomic<std::size_t> open_task_count{0};
std::atomic<Task (*)()> current_task_function{nullptr};
std::atomic<const PythonInterpreter*> python_with_tasks{nullptr};

/// Calls `visit` with the open scopes of each task that this thread is running, from the innermost
/// task on. There can be several, since one Python generator may resume another.
template <class Visit>
void for_each_running_task(Visit visit) {
  if (open_task_count.load(std::memory_order_relaxed) == 0) return;
  std::array<PythonFrame, max_task_frames> frames;
  const PythonInterpreter* python = python_with_tasks;
  const std::size_t depth = python != nullptr ? python->walk(python->thread_state(), frames) : 0;
  const auto current_task = current_task_function.load();
  const Task current = current_task != nullptr ? current_task() : nullptr;

  OpenTasks& tasks = open_tasks.get();
  const std::lock_guard lock(tasks.mutex);
  for (std::size_t index = 0; index <= depth; ++index) {
    const auto found = tasks.scopes.find(index < depth ? frames[index].address : current);
    if (found != tasks.scopes.end()) visit(found->second);
  }
}

}  // namespace

void TaskScopes::set_current_task_function(Task (*current_task)()) {
  current_task_function = current_task;
}

Task TaskScopes::python_frame(std::size_t depth) {
  static const std::optional<PythonInterpreter> python = [] {
    std::string problem;
    return PythonInterpreter::find(problem);
  }();
  std::array<PythonFrame, max_task_frames> frames;
  if (!python || depth >= frames.size()) return nullptr;
  python_with_tasks = &*python;
  return python->walk(python->thread_state(), std::span(frames).first(depth + 1)) > depth
             ? frames[depth].address
             : nullptr;
}

RangeHandle TaskScopes::begin(Task task, const char* name, RangeHandle parent) {
  if (!detail::recording()) return {};
  run_in_forked_child(ForkStep::task_scopes, [] {
    open_tasks.abandon();
    open_task_count = 0;
  });
  RangeHandle scope = parent;
  if (name != nullptr) {
    follow();
    const Writer* writer = Buffer::existing_writer();
    const bool is_outermost = !are_in_use() || writer == nullptr || writer->task_joins.empty();
    // A range is nested in the innermost scope of the thread that begins it.
    const detail::ScopeGuard inside_parent(is_outermost ? push_join(parent) : 0);
    scope = open_range(name);
  }
  if (scope.value == 0) return {};
  OpenTasks& tasks = open_tasks.get();
  const std::lock_guard lock(tasks.mutex);
  tasks.scopes[task].push_back({scope.value, name == nullptr});
  open_task_count = tasks.scopes.size();
  window_ = raw(Buffer::window());
  return scope;
}

void TaskScopes::end(Task task, RangeHandle scope) {
  if (scope.value == 0) return;
  bool is_join = false;
  {
    OpenTasks& tasks = open_tasks.get();
    const std::lock_guard lock(tasks.mutex);
    const auto found = tasks.scopes.find(task);
    if (found == tasks.scopes.end()) return;
    std::vector<TaskScope>& open = found->second;
    const auto last = std::ranges::find(open.rbegin(), open.rend(), scope.value, &TaskScope::range);
    if (last == open.rend()) return;
    is_join = last->is_join;
    open.erase(std::next(last).base());
    if (open.empty()) tasks.scopes.erase(found);
    open_task_count = tasks.scopes.size();
  }
  follow();
  if (!is_join) detail::end_range(scope);
}

void TaskScopes::join_running_task() noexcept {
  // In this order, so that a later window's value is never taken for an old one.
  std::uint32_t used_in = window_;
  const std::uint32_t window = raw(Buffer::window());
  if (used_in != window) return void(window_.compare_exchange_strong(used_in, 0));
  Writer* writer = window != 0 ? Buffer::this_writer() : nullptr;
  if (writer == nullptr) return;

  // The end of an enclosing scope, or of the window, has ended some of the thread's joins.
  std::vector<Writer::TaskJoin>& joins = writer->task_joins;
  std::erase_if(joins, [](const auto& join) { return !is_open_on_this_thread(join.token); });

  std::uint64_t wanted = 0;
  std::size_t still_valid = 0;
  for_each_running_task([&](const std::vector<TaskScope>& scopes) {
    if (wanted == 0 && scopes.back().range >> 32 == window) wanted = scopes.back().range;
    for (std::size_t index = still_valid; index < joins.size(); ++index) {
      if (std::ranges::count(scopes, joins[index].range, &TaskScope::range) != 0)
        still_valid = index + 1;
    }
  });
  for (; joins.size() > still_valid; joins.pop_back()) detail::end_scope(joins.back().token);
  if (wanted == 0 || (!joins.empty() && joins.back().range == wanted)) return;
  try {
    joins.reserve(joins.size() + 1);
    if (const detail::Token token = push_join({wanted})) joins.push_back({wanted, token});
  } catch (const std::bad_alloc&) {
    Buffer::count_loss(Buffer::window(), LossCause::links);
  }
}

}  // namespace gpuprof::core
