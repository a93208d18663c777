# Finding the library, and calling its C API.

# A look-up in this library also searches libgpuprof, which it links.
const LIBRARY_NAME = "libgpuprof_io.so"
const OLDEST_LIBRARY = v"0.5"

const LIBRARY = Ref(C_NULL)
const LOAD_PROBLEM = Ref("")

const HOW_TO_INSTALL = "Install gpuprof $OLDEST_LIBRARY or later and put its `gpuprof` command " *
    "on the PATH, or set GPUPROF_LIBRARY to the folder that holds $LIBRARY_NAME. " *
    "Then restart Julia."

# A wheel and a run-time package have only the names that end in a version.
function library_in(folder::String)
    names = isdir(folder) ? filter(startswith(LIBRARY_NAME), readdir(folder)) : String[]
    return isempty(names) ? nothing : joinpath(folder, first(names))
end

function library_of_command(command::String)
    beside = library_in(joinpath(dirname(dirname(realpath(command))), "lib"))
    beside === nothing || return beside
    # The command may be a wheel's script or a version manager's shim, with the library anywhere.
    # The dynamic loader reports which file the command ends up using.
    report = Pipe()
    asked = addenv(`$command --version`, "LD_DEBUG" => "libs", "LD_DEBUG_OUTPUT" => nothing)
    try
        run(asked, devnull, devnull, report; wait=false)
    catch problem
        problem isa Base.IOError || rethrow()
        return nothing
    end
    close(report.in)
    found = match(r"calling init: (.*/libgpuprof_io\.so[.\d]*)$"m, read(report, String))
    return found === nothing ? nothing : String(found[1])
end

function find_library()
    chosen = get(ENV, "GPUPROF_LIBRARY", "")
    if !isempty(chosen)
        path = library_in(isfile(chosen) ? dirname(abspath(chosen)) : chosen)
        path === nothing || return path
        throw(GPUProfError("GPUPROF_LIBRARY is $(repr(chosen)), but $LIBRARY_NAME is not there. " *
                           HOW_TO_INSTALL))
    end
    command = Sys.which("gpuprof")
    path = command === nothing ? nothing : library_of_command(command)
    path === nothing || return path
    path = Libdl.find_library([LIBRARY_NAME, "$LIBRARY_NAME.0.5", "$LIBRARY_NAME.0"])
    isempty(path) || return path
    throw(GPUProfError("GPUProf cannot find $LIBRARY_NAME: GPUPROF_LIBRARY is not set, " *
        (command === nothing ? "the PATH has no `gpuprof`" : "$command does not load it") *
        ", and the loader's path has none that loads. $HOW_TO_INSTALL"))
end

function load_library()
    path = find_library()
    library = try
        Libdl.dlopen(path)
    catch problem
        problem isa ErrorException || rethrow()
        throw(GPUProfError("GPUProf $(problem.msg)\n$HOW_TO_INSTALL"))
    end
    found = unsafe_string(ccall(Libdl.dlsym(library, :gpuprof_version), Cstring, ()))
    VersionNumber(found) >= OLDEST_LIBRARY ||
        throw(GPUProfError("$path is gpuprof $found, which is too old. $HOW_TO_INSTALL"))
    LIBRARY[] = library
end

function entry_point(name::Symbol)
    LIBRARY[] == C_NULL && throw(GPUProfError(LOAD_PROBLEM[]))
    return Libdl.dlsym(LIBRARY[], name)::Ptr{Cvoid}
end

"As `@ccall`, for the library's function `gpuprof_NAME`."
macro api(typed_call)
    call, result = typed_call.args
    pointer = Expr(:$, :(entry_point($(QuoteNode(Symbol(:gpuprof_, call.args[1]))))))
    return esc(:(@ccall $(Expr(:call, pointer, call.args[2:end]...))::$result))
end

"The path of the library that is in use."
library_path() = LIBRARY[] == C_NULL ? throw(GPUProfError(LOAD_PROBLEM[])) : Libdl.dlpath(LIBRARY[])

"The library's version."
version() = VersionNumber(unsafe_string(@api version()::Cstring))

const OK, DEGRADED = 0, 1

# The message belongs to the thread, so the task must not yield between the failed call and this.
last_error() = in_julia_terms(unsafe_string(@api last_error()::Cstring))

check(status::Cint) = status == OK ? nothing : throw(GPUProfError(last_error()))
check(pointer::Ptr) = pointer != C_NULL ? pointer : throw(GPUProfError(last_error()))

function take_text(pointer::Ptr{UInt8})
    text = unsafe_string(check(pointer))
    @api string_free(pointer::Ptr{UInt8})::Cvoid
    return text
end

"Owns an object of the C API, and stands for it in calls."
mutable struct Handle
    pointer::Ptr{Cvoid}
    const free::Ptr{Cvoid}

    Handle(pointer::Ptr{Cvoid}, free::Symbol) =
        finalizer(release, new(check(pointer), entry_point(free)))
end

function release(handle::Handle)
    handle.pointer == C_NULL || ccall(handle.free, Cvoid, (Ptr{Cvoid},), handle.pointer)
    handle.pointer = C_NULL
    return
end

function Base.unsafe_convert(::Type{Ptr{Cvoid}}, handle::Handle)
    # Serialization and precompilation replace a pointer with NULL.
    handle.pointer != C_NULL && return handle.pointer
    throw(GPUProfError("A profile or a result cannot leave its process. " *
                       "Use GPUProf.save and GPUProf.load."))
end

# The objects never change, and a copy of the pointer would dangle.
Base.deepcopy_internal(handle::Handle, ::IdDict) = handle

"The texts that `name_at` gives for 0, 1 and so on, until it gives NULL."
function names_from(name_at)
    names = String[]
    while (name = name_at(length(names))) != C_NULL
        push!(names, unsafe_string(name))
    end
    return names
end
