# A finished profile, and the questions that it answers.

"""
What [`@profile`](@ref) recorded or [`load`](@ref) read. It displays as its summary, and in a
notebook as the HTML report. `first + second` has the windows of both.
"""
struct Profile
    handle::Handle
    has_warned::Base.RefValue{Bool}
end

Profile(pointer::Ptr{Cvoid}) = Profile(Handle(pointer, :gpuprof_profile_free), Ref(false))

Base.broadcastable(profile::Profile) = Ref(profile)

const Name = Union{Symbol,AbstractString}

"The names that [`report`](@ref) takes."
views() = [Symbol(replace(name, '-' => '_'))
           for name in names_from(index -> @api view_name(index::UInt64)::Ptr{UInt8})]

"""
    report(profile, view=:summary; options...)

One of the [`views`](@ref), with the options of reports, such as `top=5` or `scope="step"`. It
prints as text. Its properties are the arrays and keys of its JSON, as tables and values.
"""
report(profile::Profile, view::Name=:summary; options...) =
    make_view(profile, String(view), options)

function make_view(profile::Profile, view::String, @nospecialize(options))
    if stdout isa Base.TTY && !haskey(options, :width)
        options = (; options..., width=displaysize(stdout)[2])
    end
    name, settings = replace(view, '_' => '-'), settings_for("report", options)
    pointer = @api profile_view(profile.handle::Ptr{Cvoid}, name::Cstring,
                                settings::Ptr{Cvoid})::Ptr{Cvoid}
    return Result(pointer; has_text=true)
end

for (view, content) in [
    :summary => "GPU activities and API calls by name",
    :gpu_trace => "Every kernel and transfer",
    :api_trace => "Every API call",
    :scopes => "The tree of scopes and NVTX ranges",
    :steps => "Each pass through the repeating scope, and why one was slow",
    :stacks => "Device time, waits and memory by the line of code",
    :source => "The lines inside each kernel, by their PC samples",
    :collectives => "Communication between ranks, and who is late",
    :critical_path => "What bounded the run",
    :gaps => "When and why each device was idle",
    :advice => "What to change, by the time at stake",
    :roofline => "How far each kernel and scope is from its limit",
    :top_down => "Where each kernel's issue slots went",
    :counters => "The hardware counters of each kernel and scope",
    :samples => "The hardware counters over time",
    :ranks => "The processes side by side",
    :estimate => "A whole run's totals, scaled from always-on mode's windows",
]
    help = "    $view(profile; options...)\n\n$content. See [`report`](@ref)."
    @eval @doc $help $view(profile::Profile; options...) =
        make_view(profile, $(String(view)), options)
end

for (sort, content) in [
    :activities => "every kernel, copy and other device operation",
    :api_calls => "every call of CUDA, OpenCL or HIP",
    :scope_calls => "every pass through a scope",
    :waits => "every time that the host or a stream waited for something",
    :allocations => "all memory that was allocated while recording",
]
    help = "    $sort(profile)\n\nA [`Table`](@ref) of $content, in order of time."
    @eval @doc $help $sort(profile::Profile) = events(profile, $(String(sort)))
end

function events(profile::Profile, sort::String)
    table = take_table(@api profile_events(profile.handle::Ptr{Cvoid}, sort::Cstring)::Ptr{Cvoid})
    warn_if_incomplete(profile)
    return table
end

"The profile's `duration_ns`, whether it is `complete`, and its `diagnostics` and `devices`."
overview(profile::Profile) =
    Result(@api(profile_overview(profile.handle::Ptr{Cvoid})::Ptr{Cvoid}); has_text=false)

warn(message::String) = @warn message _file = nothing _line = nothing

# Reports say themselves what they lack, but a bare count cannot.
function warn_if_incomplete(profile::Profile)
    profile.has_warned[] && return
    facts = overview(profile)
    facts.complete::Bool && return
    profile.has_warned[] = true
    found = facts.diagnostics
    causes = ["$(found.message[row]) $(coalesce(found.fix[row], ""))"
              for row in 1:rows_of(found) if found.severity[row] != "info"]
    warn(join(["The profile is incomplete."; causes], '\n'))
end

"""
    scope(profile, name)
    scope(profile, path)

The scope of this name, at any depth, or with this path, such as `["step", "solve"]`, with all that
is nested in it. The empty path is the work in no scope. The result has `calls`, `kernels`, `gpu_ns`
and the rest of its row in [`scopes`](@ref), and the tables `activities` and `api_calls`.
"""
function scope(profile::Profile, name::Name)
    warn_if_incomplete(profile)
    pointer = @api profile_scope(profile.handle::Ptr{Cvoid}, String(name)::Cstring)::Ptr{Cvoid}
    return Result(pointer; has_text=false)
end

function scope(profile::Profile, path::Union{AbstractVector,Tuple})
    warn_if_incomplete(profile)
    names = String[String(name) for name in path]
    pointer = @api profile_scope_path(profile.handle::Ptr{Cvoid}, names::Ptr{Cstring},
                                      length(names)::UInt64)::Ptr{Cvoid}
    return Result(pointer; has_text=false)
end

"""
    what_if(profile, name => factor...; options...)

The run's `window_ns`, and its `predicted_ns` if these kernels or scopes were so many times as fast.
"""
function what_if(profile::Profile, speedups::Pair...; options...)
    settings = settings_for("report", (; options..., what_if=speedups))
    window_ns, predicted_ns = Ref{Int64}(), Ref{Int64}()
    check(@api profile_what_if(profile.handle::Ptr{Cvoid}, settings::Ptr{Cvoid},
                               window_ns::Ref{Int64}, predicted_ns::Ref{Int64})::Cint)
    return (window_ns=window_ns[], predicted_ns=predicted_ns[])
end

function existing(path::AbstractString)
    ispath(path) || systemerror("opening file $(repr(path))", Libc.ENOENT)
    return String(path)
end

"""
    load(paths...; totals_only=false)

Reads and adds up captures, and traces of Nsight Systems, PyTorch, rocprofv3 or nvprof. With
`totals_only`, a capture of any size is read in bounded memory, and has no single events.
"""
function load(path::AbstractString, more::AbstractString...; totals_only::Bool=false)
    paths = String[existing(one) for one in (path, more...)]
    read = entry_point(totals_only ? :gpuprof_io_load_totals : :gpuprof_io_load)
    return Profile(@ccall $read(paths::Ptr{Cstring}, length(paths)::UInt64)::Ptr{Cvoid})
end

"""
    save(path, profile; symbols=false)

Writes a capture file. With `symbols`, it also holds the functions and lines of native stacks.
"""
function save(path::AbstractString, profile::Profile; symbols::Bool=false)
    saved = symbols ? Profile(@api io_with_symbols(profile.handle::Ptr{Cvoid})::Ptr{Cvoid}) :
            profile
    check(@api profile_save(saved.handle::Ptr{Cvoid}, path::Cstring)::Cint)
    return path
end

"""
    export_to(path, profile; format=nothing, options...)

Writes a file for a viewer. The `format` is spelled as for `gpuprof export --to`, and by default the
ending of the path decides it. A warning says what the file lacks.
"""
function export_to(path::AbstractString, profile::Profile;
                   format::Union{Name,Nothing}=nothing, options...)
    format = format === nothing ? nothing : String(format)
    notes = write_export(String(path), profile, format, options)
    foreach(note -> warn(in_julia_terms(String(note))), split(notes, '\n'; keepempty=false))
    return path
end

function write_export(path::String, profile::Profile, format::Union{String,Nothing},
                      @nospecialize(options))
    settings = settings_for("export", options)
    return take_text(@api io_export_with_notes(profile.handle::Ptr{Cvoid}, path::Cstring,
        something(format, C_NULL)::Cstring, settings::Ptr{Cvoid})::Ptr{UInt8})
end

function Base.:+(first::Profile, second::Profile)
    total = Profile(@api io_load(C_NULL::Ptr{Cvoid}, 0::UInt64)::Ptr{Cvoid})
    for part in (first, second)
        check(@api profile_add(total.handle::Ptr{Cvoid}, part.handle::Ptr{Cvoid})::Cint)
    end
    return total
end

const Runs = Union{Profile,AbstractVector{Profile}}

runs_in(side::Runs) = side isa Profile ? [side] : collect(side)

"""
    diff(base, current; options...)

Compares two profiles, as `gpuprof diff` does. Each side may also be a vector of repeated runs, or
the path of a file or of a folder of runs. The result's `gate` is `"passed"` if nothing got slower
than the options allow, and its `rows` are a table.
"""
function diff(base::Runs, current::Runs; options...)
    settings = settings_for("diff", options)
    sides = runs_in(base), runs_in(current)
    before, after = map(runs -> [Base.unsafe_convert(Ptr{Cvoid}, run.handle) for run in runs],
                        sides)
    pointer = GC.@preserve sides @api diff_profiles(
        before::Ptr{Ptr{Cvoid}}, length(before)::UInt64,
        after::Ptr{Ptr{Cvoid}}, length(after)::UInt64, settings::Ptr{Cvoid})::Ptr{Cvoid}
    return Result(pointer; has_text=true)
end

function diff(base::Union{Runs,AbstractString}, current::Union{Runs,AbstractString}; options...)
    settings = settings_for("diff", options)
    return mktempdir() do folder
        before, after = as_path(base, folder), as_path(current, folder)
        pointer = @api io_diff_files(before::Cstring, after::Cstring,
                                     settings::Ptr{Cvoid})::Ptr{Cvoid}
        Result(pointer; has_text=true)
    end
end

as_path(path::AbstractString, ::String) = existing(path)

function as_path(side::Runs, folder::String)
    for (index, run) in enumerate(runs_in(side))
        save(joinpath(folder, "$index.gpuprof"), run)
    end
    return folder
end
