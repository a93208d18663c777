# Recording: windows, and always-on mode.

"""
    @profile [warmup=true] [option=value...] code

Runs `code` once to compile it and to warm the device up, then records a second run and returns the
[`Profile`](@ref). `warmup=false` skips the first run, and a number asks for that many. The other
keywords are the options of recording, such as `backends=:opencl` or `summary_only=true`.

The code becomes the body of a function, so a new variable in it is local.
"""
macro profile(arguments...)
    isempty(arguments) && throw(ArgumentError("@profile needs code to run."))
    keywords = map(arguments[1:end-1]) do argument
        Meta.isexpr(argument, :(=), 2) && argument.args[1] isa Symbol &&
            return Expr(:kw, argument.args...)
        (argument isa Symbol || Meta.isexpr(argument, :...)) && return argument
        throw(ArgumentError("@profile takes `option=value` before its code, and not `$argument`."))
    end
    return esc(:($profile(() -> $(Expr(:block, __source__, arguments[end])); $(keywords...))))
end

"""
    profile(f; warmup=true, options...)

As [`@profile`](@ref), for a function or a `do` block.
"""
function profile(f::F; warmup::Integer=true, options...) where {F}
    # Specializing on F compiles `f` before the window opens, also without a warm-up.
    settings = settings_to_record(warmup, options)
    for _ in 1:warmup
        f()
    end
    open_window(settings)
    try
        f()
    catch
        profiling() && stop()
        rethrow()
    end
    return stop()
end

function settings_to_record(warmup::Integer, @nospecialize(options))
    warmup >= 0 || throw(ArgumentError("`warmup` must not be negative, but is $warmup."))
    settings = settings_for("recording", options)
    refuse_second_window()
    # Graphs and queues that the warm-up makes can then be traced. The start reports any problem.
    warmup > 0 && @api prepare_with(settings::Ptr{Cvoid})::Cint
    return settings
end

refuse_second_window() = profiling() && throw(GPUProfError(
    "Another profile is recording, and a process has one at a time. " *
    "End that one first, or mark the inner region with `@scope`."))

check_started(status::Cint) = status == DEGRADED ? warn(last_error()) : check(status)

function open_window(settings::Handle)
    refuse_second_window()
    check_started(@api profile_start_with(settings::Ptr{Cvoid})::Cint)
end

"Starts to record, until [`stop`](@ref). It takes the options of recording."
start(; options...) = open_window(settings_for("recording", options))

"Waits for the device work that was launched since [`start`](@ref), and returns the profile."
function stop()
    require_window()
    return Profile(@api profile_stop()::Ptr{Cvoid})
end

"What is recorded so far, after waiting up to `wait` seconds for running work."
function snapshot(; wait::Real=0.1)
    require_window()
    return Profile(@api snapshot(round(Int64, 1000wait)::Int64)::Ptr{Cvoid})
end

require_window() = profiling() || throw(GPUProfError(
    "Nothing is recording. Use `@profile`, or call GPUProf.start() first."))

"Whether a profile of the program's own is recording."
profiling() = @api(profiling()::Cint) != 0

"Attaches to the vendors' libraries now, so that the first profile starts quickly."
prepare(; options...) =
    check_started(@api prepare_with(settings_for("recording", options)::Ptr{Cvoid})::Cint)

"""
Gives CUPTI back, so that launches are fast again and another profiler can use it. Call it while no
other task is using CUDA. The next profile attaches again.
"""
detach() = check(@api detach()::Cint)

"Records an OpenCL command that gpuprof cannot see, given its `cl_event`."
track(event::Ptr, name::Union{Name,Nothing}=nothing) =
    @api track(event::Ptr{Cvoid}, (name === nothing ? C_NULL : String(name))::Cstring)::Cvoid

"""
    always_on_start(; budget=0.01, window=0.01, options...)

From now on, records about `window` seconds now and then, within the share `budget` of the run.
"""
function always_on_start(; budget::Real=0.01, window::Real=0.01, options...)
    settings = settings_for("recording", options)
    refused_if_zero(value) = iszero(value) ? -1 : value  # to the C API, 0 would mean the default
    check_started(@api always_on_start_with(refused_if_zero(budget)::Cdouble,
        refused_if_zero(round(Int64, 1000window))::Int64, settings::Ptr{Cvoid})::Cint)
end

"Marks the end of a step, at which no other task is using CUDA, for always-on mode."
quiet_point() = LIBRARY[] == C_NULL ? nothing : @api quiet_point()::Cvoid

"Always-on mode's windows so far, whose [`estimate`](@ref) is for the whole run."
always_on_snapshot() = Profile(@api always_on_snapshot()::Ptr{Cvoid})

"As [`always_on_snapshot`](@ref), and ends the mode."
always_on_stop() = Profile(@api always_on_stop()::Ptr{Cvoid})
