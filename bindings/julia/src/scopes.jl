# Scopes, which belong to tasks and not to threads.
#
# At each API call, the library asks for a key, and gives the work to that key's innermost scope.
# A task with a scope of its own is its own key. Julia has no hook for a task's start, so the key of
# any other task is its context: the object that a task inherits from the one that created it. That
# holds the scoped values, or before Julia 1.11 the logger. Each scope installs a new context.

"""
    @scope name code

Runs `code` and returns its value. The device work that it launches belongs to the scope `name`, and
so does the work of the tasks that it creates. What other tasks launch meanwhile does not.

    @scope "solve" begin
        x = solve(A, b)
    end

As with `@time`, the code may assign variables, `return` or `break`.
"""
macro scope(name, code)
    # Unlike `try`, this form opens no block for variables.
    guarded = Expr(:tryfinally, esc(code), :(end_scope(entered)))
    HAS_SCOPED_VALUES && push!(guarded.args, :(context_inside(entered)))
    return quote
        local entered = begin_scope($(esc(name)))
        $guarded
    end
end

"""
    work(flops, bytes; precision=:fp32)

Declares the FLOPs and bytes of the current scope's kernels, for the [`roofline`](@ref).
"""
function work(flops::Real, bytes::Real; precision::Name=:fp32)
    LIBRARY[] == C_NULL && return
    check(@api work(flops::Cdouble, bytes::Cdouble, String(precision)::Cstring)::Cint)
end

const HAS_SCOPED_VALUES = isdefined(Base, :ScopedValues)
const CONTEXT_FIELD = HAS_SCOPED_VALUES ? :scope : :logstate

# A task's local storage has this key while the task has a scope of its own.
const HAS_OWN_SCOPE = :gpuprof_has_own_scope

const SCOPE_BEGIN = Ref(C_NULL)
const SCOPE_END = Ref(C_NULL)

struct EnteredScope
    range::UInt64
    is_outermost::Bool
    context::Any  # before Julia 1.11, the one to restore; from then on, the one to install
end

address_of(@nospecialize object) = ccall(:jl_value_ptr, Ptr{Cvoid}, (Any,), object)

begin_range(key::Ptr{Cvoid}, name, parent::UInt64) =
    ccall(SCOPE_BEGIN[], UInt64, (Ptr{Cvoid}, Cstring, UInt64), key, name, parent)
end_range(key::Ptr{Cvoid}, range::UInt64) =
    ccall(SCOPE_END[], Cvoid, (Ptr{Cvoid}, UInt64), key, range)

# A context is immutable, and known only by its address. The compiler may copy such an object
# wherever it knows the type, so `new_context` hides that and is not inlined.
@static if HAS_SCOPED_VALUES
    # Through this, a child task's scopes also nest if `with` has replaced the context since.
    const ENCLOSING_RANGE = Base.ScopedValues.ScopedValue(UInt64(0))
    const Context = Base.ScopedValues.Scope
    enclosing_range() = ENCLOSING_RANGE[]
    @noinline function new_context(range::UInt64)
        current = Core.current_scope()::Union{Nothing,Context}
        return Base.inferencebarrier(Context(current, ENCLOSING_RANGE => range))
    end
    context_inside(entered::EnteredScope) =
        entered.range == 0 ? Core.current_scope() : entered.context
else
    const Context = Base.CoreLogging.LogState
    enclosing_range() = UInt64(0)
    @noinline function new_context(::UInt64)
        current = Base.CoreLogging.current_logstate()
        return Base.inferencebarrier(Context(current.min_enabled_level, current.logger))
    end
end

begin_scope(name) = begin_scope(string(name)::AbstractString)
begin_scope(name::AbstractString) = begin_scope(String(name)::String)

function begin_scope(name::Union{String,Symbol})
    range = SCOPE_BEGIN[] == C_NULL ? UInt64(0) :
            begin_range(pointer_from_objref(current_task()), name, enclosing_range())
    return range == 0 ? EnteredScope(range, false, nothing) : enter(range)
end

@noinline function enter(range::UInt64)
    storage = task_local_storage()
    is_outermost = !haskey(storage, HAS_OWN_SCOPE)
    storage[HAS_OWN_SCOPE] = true

    context = new_context(range)
    key = address_of(context)
    begin_range(key, C_NULL, range)
    # A child task may outlive the scope, so the key stays for as long as any task has the context.
    Core.finalizer(ForgetKey(key, range), context)

    @static if !HAS_SCOPED_VALUES
        context, current_task().logstate = current_task().logstate, context
    end
    return EnteredScope(range, is_outermost, context)
end

struct ForgetKey
    key::Ptr{Cvoid}
    range::UInt64
end
(forget::ForgetKey)(::Context) = end_range(forget.key, forget.range)

function end_scope(entered::EnteredScope)
    entered.range == 0 && return
    @static if !HAS_SCOPED_VALUES
        current_task().logstate = entered.context
    end
    entered.is_outermost && delete!(task_local_storage(), HAS_OWN_SCOPE)
    end_range(pointer_from_objref(current_task()), entered.range)
end

# The library asks for the key inside drivers' calls, and on their threads too. A @cfunction would
# adopt those threads, and wait there for the garbage collector, which can deadlock on a driver's
# lock. So this is plain LLVM IR, and calls only two functions of Julia that have no safepoint.
const KEY_FUNCTION = let
    offset(type, field) = Int(fieldoffset(type, Base.fieldindex(type, field)))
    pointer_to(type) = VERSION >= v"1.12-" ? "ptr" : "$type*"
    word = pointer_to("i64")
    load(name, object, at) = """
        %$name.at = add i64 %$object, $at
        %$name.pointer = inttoptr i64 %$name.at to $word
        %$name = load i64, $word %$name.pointer"""
    """
    @arguments = internal global i64 0

    define internal i64 @key() {
        %arguments = load i64, $word @arguments
        $(load("current_task", "arguments", 0))
        %current_task.function = inttoptr i64 %current_task to $(pointer_to("i64 ()"))
        %task = call i64 %current_task.function()
        %is_foreign = icmp eq i64 %task, 0
        br i1 %is_foreign, label %own, label %find_storage
    find_storage:
        $(load("storage", "task", offset(Task, :storage)))
        $(load("nothing", "arguments", 8))
        %has_none = icmp eq i64 %storage, %nothing
        br i1 %has_none, label %inherited, label %look_up
    look_up:
        $(load("get", "arguments", 16))
        $(load("has_own_scope", "arguments", 24))
        $(load("entries", "storage", offset(IdDict{Any,Any}, :ht)))
        %get.function = inttoptr i64 %get to $(pointer_to("i64 (i64, i64, i64)"))
        %found = call i64 %get.function(i64 %entries, i64 %has_own_scope, i64 0)
        %is_absent = icmp eq i64 %found, 0
        br i1 %is_absent, label %inherited, label %own
    inherited:
        $(load("context", "task", offset(Task, CONTEXT_FIELD)))
        ret i64 %context
    own:
        ret i64 %task
    }

    define i64 @bind(i64 %arguments) {
        store i64 %arguments, $word @arguments
        ret i64 ptrtoint ($(pointer_to("i64 ()")) @key to i64)
    }
    """
end

# The addresses that KEY_FUNCTION reads, which are known only once the process runs.
const KEY_ARGUMENTS = fill(C_NULL, 4)

function connect_scopes()
    KEY_ARGUMENTS .= (cglobal(:jl_get_current_task), address_of(nothing), cglobal(:jl_eqtable_get),
                      address_of(HAS_OWN_SCOPE))
    key_function = Base.llvmcall((KEY_FUNCTION, "bind"), UInt64, Tuple{UInt64},
                                 UInt64(pointer(KEY_ARGUMENTS)))
    @api set_current_task_function(Ptr{Cvoid}(key_function)::Ptr{Cvoid})::Cvoid
    SCOPE_END[] = entry_point(:gpuprof_task_scope_end)
    SCOPE_BEGIN[] = entry_point(:gpuprof_task_scope_begin)
end
