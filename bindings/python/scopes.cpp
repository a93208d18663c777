// gpuprof._scopes: the part of a Python scope that must be fast. A call through ctypes alone would
// take most of a microsecond. It uses only Python's stable ABI, so one build serves 3.10 and later.
#define Py_LIMITED_API 0x030A0000
#include <Python.h>

#include <gpuprof/gpuprof.h>
#include <gpuprof/scope.hpp>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

namespace {

// The flags of code objects, as the module `inspect` documents them.
constexpr long is_generator = 0x20 | 0x200;
constexpr long is_coroutine = 0x80 | 0x100;

struct Release {
  void operator()(PyObject* object) const { Py_DECREF(object); }
};
using Owned = std::unique_ptr<PyObject, Release>;

/// Interned, so that a code object's name can be compared by its address.
struct Names {
  PyObject* f_back = PyUnicode_InternFromString("f_back");
  PyObject* co_flags = PyUnicode_InternFromString("co_flags");
  PyObject* co_name = PyUnicode_InternFromString("co_name");
  PyObject* enter = PyUnicode_InternFromString("__enter__");
  PyObject* async_enter = PyUnicode_InternFromString("__aenter__");
  PyObject* enter_context = PyUnicode_InternFromString("enter_context");
  PyObject* enter_async_context = PyUnicode_InternFromString("enter_async_context");
  PyObject* asyncio = PyUnicode_InternFromString("asyncio");
};
const Names* names = nullptr;

/// Offers a coroutine's scope to the asyncio tasks that it starts, through a context variable that
/// they inherit. That holds the list [range, task], or None. The GIL guards all of this.
class Inheritance {
 public:
  /// False with an exception.
  bool set_up() {
    const Owned module(PyImport_ImportModule("contextvars"));
    const Owned variable(
        module ? PyObject_CallMethod(module.get(), "ContextVar", "s", "gpuprof_scope") : nullptr);
    get_ = variable ? PyObject_GetAttrString(variable.get(), "get") : nullptr;
    set_ = get_ != nullptr ? PyObject_GetAttrString(variable.get(), "set") : nullptr;
    return set_ != nullptr;
  }

  /// The open scope in which the current task was started, or 0.
  std::uint64_t inherited_range() {
    const Owned offer = open_offers_ != 0 ? innermost() : nullptr;
    if (!offer || offer.get() == Py_None || PyList_Size(offer.get()) == 0 ||
        PyList_GetItem(offer.get(), 1) == current_task().get())
      return 0;
    return PyLong_AsUnsignedLongLong(PyList_GetItem(offer.get(), 0));
  }

  struct Offer {
    Owned own;
    Owned outer;
  };

  /// Empty outside asyncio.
  Offer offer(std::uint64_t range) {
    const Owned task = current_task();
    if (!task) return {};
    Offer made{Owned(Py_BuildValue("[KO]", static_cast<unsigned long long>(range), task.get())),
               innermost()};
    if (!made.own || !made.outer || !call(set_, made.own.get())) {
      PyErr_Clear();
      return {};
    }
    ++open_offers_;
    return made;
  }

  void withdraw(const Offer& offer) {
    if (!offer.own) return;
    --open_offers_;
    PyList_SetSlice(offer.own.get(), 0, 2, nullptr);  // for the tasks that outlive the scope
    // The garbage collector may close a coroutine in another task's context.
    if (innermost() == offer.own) call(set_, offer.outer.get());
  }

 private:
  /// Null if it fails, which only running out of memory can cause. A scope then inherits nothing.
  static Owned call(PyObject* function, PyObject* argument = nullptr) {
    Owned result(PyObject_CallFunctionObjArgs(function, argument, nullptr));
    if (!result) PyErr_Clear();
    return result;
  }

  Owned innermost() const { return call(get_, Py_None); }

  /// Null if there is none. This does not import asyncio, which takes long.
  Owned current_task() {
    if (current_task_ == nullptr) {
      const Owned asyncio(PyImport_GetModule(names->asyncio));
      running_loop_ =
          asyncio ? PyObject_GetAttrString(asyncio.get(), "_get_running_loop") : nullptr;
      if (running_loop_ != nullptr)
        current_task_ = PyObject_GetAttrString(asyncio.get(), "current_task");
      PyErr_Clear();
      if (current_task_ == nullptr) return nullptr;
    }
    const Owned loop = call(running_loop_);
    Owned task = loop && loop.get() != Py_None ? call(current_task_, loop.get()) : nullptr;
    return task.get() != Py_None ? std::move(task) : nullptr;
  }

  // These are never released, because the interpreter may be gone by then.
  PyObject* get_ = nullptr;
  PyObject* set_ = nullptr;
  PyObject* running_loop_ = nullptr;
  PyObject* current_task_ = nullptr;
  std::size_t open_offers_ = 0;
};
Inheritance inheritance;

struct Function {
  long flags = 0;
  bool enters_for_caller = false;  // it is part of a context manager's entry
};

Function function_of(PyObject* frame) {
  const Owned code(
      reinterpret_cast<PyObject*>(PyFrame_GetCode(reinterpret_cast<PyFrameObject*>(frame))));
  const Owned flags(PyObject_GetAttr(code.get(), names->co_flags));
  const Owned name(flags ? PyObject_GetAttr(code.get(), names->co_name) : nullptr);
  if (!name) {
    PyErr_Clear();
    return {};
  }
  return {PyLong_AsLong(flags.get()),
          name.get() == names->enter || name.get() == names->async_enter ||
              name.get() == names->enter_context || name.get() == names->enter_async_context};
}

Owned caller_of(PyObject* frame) {
  Owned caller(PyObject_GetAttr(frame, names->f_back));
  if (!caller) PyErr_Clear();
  return caller.get() != Py_None ? std::move(caller) : nullptr;
}

/// The frame whose `with` block a scope covers.
struct Owner {
  std::uint64_t depth = 0;
  long flags = 0;
};

/// That is the calling frame, unless a context manager enters the scope for its own user. The
/// generator of a contextlib.contextmanager is one: its scope goes on while it is suspended.
Owner owner_from(PyObject* frame) {
  Function function = function_of(frame);
  Owned caller;
  for (std::uint64_t depth = 0;; ++depth) {
    if (!function.enters_for_caller && (function.flags & is_generator) == 0)
      return {depth, function.flags};
    caller = caller_of(frame);
    const Function outer = caller ? function_of(caller.get()) : Function();
    if (!caller || (!function.enters_for_caller && !outer.enters_for_caller))
      return {depth, function.flags};
    frame = caller.get();
    function = outer;
  }
}

/// One pass through a scope. A decorator's object has several open at a time.
struct Pass {
  const void* frame = nullptr;  // only to tell passes apart
  unsigned long thread = 0;
  const void* task = nullptr;  // null for a scope of the thread
  std::uint64_t token = 0;
  Inheritance::Offer offer = {};
};

struct Scope {
  PyObject head;
  PyObject* name;  // bytes; null for a join
  std::uint64_t joined_range;
  std::vector<Pass> passes;
};

Scope& scope_in(PyObject* self) {
  return *reinterpret_cast<Scope*>(self);
}

/// Scope(name), or Scope(range) to join one.
PyObject* new_scope(PyTypeObject* type, PyObject* arguments, PyObject*) {
  PyObject* given = PyTuple_GetItem(arguments, 0);
  if (given == nullptr) return nullptr;
  const bool is_join = PyLong_CheckExact(given);
  Owned name(is_join ? nullptr : PyUnicode_AsEncodedString(given, "utf-8", "surrogateescape"));
  const std::uint64_t range = is_join ? PyLong_AsUnsignedLongLong(given) : 0;
  if (is_join ? PyErr_Occurred() != nullptr : !name) return nullptr;
  // Without a place for the size, this refuses a NUL, at which the name would be cut.
  if (char* text = nullptr; name && PyBytes_AsStringAndSize(name.get(), &text, nullptr) != 0)
    return nullptr;
  PyObject* self = PyType_GenericAlloc(type, 0);
  if (self == nullptr) return nullptr;
  scope_in(self).name = name.release();
  scope_in(self).joined_range = range;
  std::construct_at(&scope_in(self).passes);
  return self;
}

void free_scope(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  Py_XDECREF(scope_in(self).name);
  std::destroy_at(&scope_in(self).passes);
  reinterpret_cast<freefunc>(PyType_GetSlot(type, Py_tp_free))(self);
  Py_DECREF(type);
}

void begin(const Scope& scope, PyObject* frame, Pass& pass) {
  const char* name = scope.name != nullptr ? PyBytes_AsString(scope.name) : nullptr;
  const std::uint64_t parent = name != nullptr ? inheritance.inherited_range() : scope.joined_range;
  const Owner owner = frame != nullptr ? owner_from(frame) : Owner();
  if ((owner.flags & (is_generator | is_coroutine)) != 0 || (parent != 0 && name != nullptr))
    pass.task = gpuprof_python_task(owner.depth);
  if (pass.task == nullptr) {
    pass.token = name != nullptr ? gpuprof_scope_begin(name) : gpuprof_range_join(parent);
    return;
  }
  pass.token = gpuprof_task_scope_begin(pass.task, name, parent);
  if ((owner.flags & is_coroutine) != 0 && pass.token != 0)
    pass.offer = inheritance.offer(pass.token);
}

PyObject* enter(PyObject* self, PyObject*) {
  auto* frame = reinterpret_cast<PyObject*>(PyEval_GetFrame());
  Pass pass{frame, PyThread_get_thread_ident()};
  if (gpuprof::detail::recording()) begin(scope_in(self), frame, pass);
  try {
    scope_in(self).passes.push_back(std::move(pass));
  } catch (const std::bad_alloc&) {
    return PyErr_NoMemory();
  }
  return Py_NewRef(self);
}

/// The latest pass of this frame or, if the scope was entered and left by hand, of this thread.
std::vector<Pass>::iterator pass_to_end(std::vector<Pass>& passes) {
  if (passes.size() == 1) return passes.begin();
  const void* frame = PyEval_GetFrame();
  auto found = std::ranges::find(passes.rbegin(), passes.rend(), frame, &Pass::frame);
  if (found == passes.rend())
    found = std::ranges::find(passes.rbegin(), passes.rend(), PyThread_get_thread_ident(),
                              &Pass::thread);
  return std::prev(found != passes.rend() ? found.base() : passes.end());
}

PyObject* leave(PyObject* self, PyObject* const*, Py_ssize_t) {
  std::vector<Pass>& passes = scope_in(self).passes;
  if (passes.empty()) {
    PyErr_SetString(PyExc_RuntimeError, "this scope has not been entered");
    return nullptr;
  }
  const auto found = pass_to_end(passes);
  const Pass pass = std::move(*found);
  passes.erase(found);
  pass.task != nullptr ? gpuprof_task_scope_end(pass.task, pass.token)
                       : gpuprof_scope_end(pass.token);
  inheritance.withdraw(pass.offer);
  return Py_NewRef(Py_None);
}

// NOLINTBEGIN(*-avoid-c-arrays): Python takes arrays that end in an empty entry
PyMethodDef methods[] = {
    {"__enter__", enter, METH_NOARGS, nullptr},
    {"__exit__", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(leave)), METH_FASTCALL,
     nullptr},
    {}};
PyType_Slot slots[] = {{Py_tp_new, reinterpret_cast<void*>(new_scope)},
                       {Py_tp_dealloc, reinterpret_cast<void*>(free_scope)},
                       {Py_tp_methods, static_cast<void*>(methods)},
                       {}};
// NOLINTEND(*-avoid-c-arrays)
PyType_Spec scope_type{"gpuprof._scopes.NativeScope", sizeof(Scope), 0,
                       Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, static_cast<PyType_Slot*>(slots)};
PyModuleDef definition{PyModuleDef_HEAD_INIT, "gpuprof._scopes", nullptr, -1};

}  // namespace

// NOLINTNEXTLINE(bugprone-reserved-identifier): Python derives the name from the module's
PyMODINIT_FUNC PyInit__scopes() {
  static const Names interned;
  names = &interned;
  Owned module(inheritance.set_up() ? PyModule_Create(&definition) : nullptr);
  const Owned type(module ? PyType_FromSpec(&scope_type) : nullptr);
  if (!type || PyModule_AddObjectRef(module.get(), "NativeScope", type.get()) != 0) return nullptr;
  return module.release();
}
