// gpuprof._scopes: the part of a Python scope that must be fast. A call through ctypes alone would
// take most of a microsecond. It uses only Python's stable ABI, so one build serves 3.10 and later.
#define Py_LIMITED_API 0x030A0000
#include <Python.h>

#include <gpuprof/gpuprof.h>
#include <gpuprof/scope.hpp>

#include <algorithm>
#include <cstring>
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
};
const Names* names = nullptr;

/// Offers a coroutine's scope to the tasks that it starts, through a context variable that they
/// inherit. An offer is the list [range, the variable's token], and is emptied when its scope ends.
/// The GIL guards all of this.
class Inheritance {
 public:
  /// False with an exception.
  bool set_up() {
    const Owned module(PyImport_ImportModule("contextvars"));
    const Owned variable(
        module ? PyObject_CallMethod(module.get(), "ContextVar", "s", "gpuprof_scope") : nullptr);
    get_ = variable ? PyObject_GetAttrString(variable.get(), "get") : nullptr;
    set_ = get_ != nullptr ? PyObject_GetAttrString(variable.get(), "set") : nullptr;
    reset_ = set_ != nullptr ? PyObject_GetAttrString(variable.get(), "reset") : nullptr;
    return reset_ != nullptr;
  }

  /// The open scope in which the current task was started, or 0.
  std::uint64_t inherited_range() {
    const Owned value = open_offers_ != 0 ? call(get_, Py_None) : nullptr;
    if (!value || value.get() == Py_None) return 0;
    const bool is_inherited = PyTuple_CheckExact(value.get());
    PyObject* offer = is_inherited ? PyTuple_GetItem(value.get(), 0) : value.get();
    if (PyList_Size(offer) == 0) return 0;
    const std::uint64_t range = PyLong_AsUnsignedLongLong(PyList_GetItem(offer, 0));
    if (is_inherited) return range;
    // A token works only in the context that made it, and each task has a context of its own. This
    // tells tasks apart under any event loop.
    if (call(reset_, PyList_GetItem(offer, 1))) {
      publish(offer);
      return 0;
    }
    // That exception was slow, so a tuple around the offer now marks it as inherited.
    const Owned marked(PyTuple_Pack(1, offer));
    marked ? void(call(set_, marked.get())) : PyErr_Clear();
    return range;
  }

  Owned offer(std::uint64_t range) {
    Owned number(PyLong_FromUnsignedLongLong(range));
    Owned made(number ? PyList_New(2) : nullptr);
    if (!made) {
      PyErr_Clear();
      return nullptr;
    }
    PyList_SetItem(made.get(), 0, number.release());
    PyList_SetItem(made.get(), 1, Py_NewRef(Py_None));
    publish(made.get());
    ++open_offers_;
    return made;
  }

  void withdraw(const Owned& offer) {
    if (!offer) return;
    --open_offers_;
    // This fails, as it should, if the garbage collector closes a coroutine in another context.
    call(reset_, PyList_GetItem(offer.get(), 1));
    PyList_SetSlice(offer.get(), 0, 2, nullptr);
  }

 private:
  /// Null if it raises an exception.
  static Owned call(PyObject* function, PyObject* argument) {
    Owned result(PyObject_CallFunctionObjArgs(function, argument, nullptr));
    if (!result) PyErr_Clear();
    return result;
  }

  void publish(PyObject* offer) const {
    if (Owned token = call(set_, offer)) PyList_SetItem(offer, 1, token.release());
  }

  // The variable's methods. They are never released, because the interpreter may be gone by then.
  PyObject* get_ = nullptr;
  PyObject* set_ = nullptr;
  PyObject* reset_ = nullptr;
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
  Owned offer = nullptr;
};

struct Scope {
  PyObject head;
  PyObject* name_owner;
  const char* name;  // null for a join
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
  const std::uint64_t range = is_join ? PyLong_AsUnsignedLongLong(given) : 0;
  Py_ssize_t size = 0;
  const char* text = is_join ? nullptr : PyUnicode_AsUTF8AndSize(given, &size);
  Owned name(Py_NewRef(given));
  if (text == nullptr && PyUnicode_Check(given)) {
    // A file's name, say, in which surrogates stand for bytes that are not UTF-8.
    PyErr_Clear();
    name.reset(PyUnicode_AsEncodedString(given, "utf-8", "surrogateescape"));
    text = name ? PyBytes_AsString(name.get()) : nullptr;
    size = name ? PyBytes_Size(name.get()) : 0;
  }
  if (text == nullptr && PyErr_Occurred() != nullptr) return nullptr;
  if (text != nullptr && std::strlen(text) != static_cast<std::size_t>(size)) {
    PyErr_SetString(PyExc_ValueError, "a scope's name cannot hold a null character");
    return nullptr;
  }
  PyObject* self = PyType_GenericAlloc(type, 0);
  if (self == nullptr) return nullptr;
  scope_in(self).name_owner = name.release();
  scope_in(self).name = text;
  scope_in(self).joined_range = range;
  std::construct_at(&scope_in(self).passes);
  return self;
}

void free_scope(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  Py_DECREF(scope_in(self).name_owner);
  std::destroy_at(&scope_in(self).passes);
  reinterpret_cast<freefunc>(PyType_GetSlot(type, Py_tp_free))(self);
  Py_DECREF(type);
}

void begin(const Scope& scope, PyObject* frame, Pass& pass) {
  const char* name = scope.name;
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
