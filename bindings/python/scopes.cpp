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
  PyObject* inherited_range = PyUnicode_InternFromString("_inherited_range");
  PyObject* share = PyUnicode_InternFromString("_share");
  PyObject* unshare = PyUnicode_InternFromString("_unshare");
};
const Names* names = nullptr;

/// How many open scopes of coroutines are offered to the tasks that they start. The GIL guards it.
std::size_t shared_scopes = 0;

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
  Owned shared = nullptr;  // what _share returned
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

/// False if a method in Python raised an exception.
bool begin(PyObject* self, PyObject* frame, Pass& pass) {
  const Scope& scope = scope_in(self);
  const char* name = scope.name != nullptr ? PyBytes_AsString(scope.name) : nullptr;
  std::uint64_t parent = scope.joined_range;
  if (shared_scopes != 0 && name != nullptr) {
    const Owned inherited(PyObject_CallMethodObjArgs(self, names->inherited_range, nullptr));
    if (!inherited) return false;
    parent = PyLong_AsUnsignedLongLong(inherited.get());
  }
  const Owner owner = frame != nullptr ? owner_from(frame) : Owner();
  if ((owner.flags & (is_generator | is_coroutine)) != 0 || (parent != 0 && name != nullptr))
    pass.task = gpuprof_python_task(owner.depth);
  if (pass.task == nullptr) {
    pass.token = name != nullptr ? gpuprof_scope_begin(name) : gpuprof_range_join(parent);
    return true;
  }
  pass.token = gpuprof_task_scope_begin(pass.task, name, parent);
  if ((owner.flags & is_coroutine) == 0 || pass.token == 0) return true;
  const Owned range(PyLong_FromUnsignedLongLong(pass.token));
  if (range)
    pass.shared.reset(PyObject_CallMethodObjArgs(self, names->share, range.get(), nullptr));
  if (pass.shared) {
    ++shared_scopes;
  } else {
    gpuprof_task_scope_end(pass.task, pass.token);
  }
  return pass.shared != nullptr;
}

PyObject* enter(PyObject* self, PyObject*) {
  auto* frame = reinterpret_cast<PyObject*>(PyEval_GetFrame());
  Pass pass{frame, PyThread_get_thread_ident()};
  if (gpuprof::detail::recording() && !begin(self, frame, pass)) return nullptr;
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
  if (!pass.shared) return Py_NewRef(Py_None);
  --shared_scopes;
  return PyObject_CallMethodObjArgs(self, names->unshare, pass.shared.get(), nullptr);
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
  Owned module(PyModule_Create(&definition));
  const Owned type(module ? PyType_FromSpec(&scope_type) : nullptr);
  if (!type || PyModule_AddObjectRef(module.get(), "NativeScope", type.get()) != 0) return nullptr;
  return module.release();
}
