# The package's exception, and the library's messages in Julia's terms.

"gpuprof could not do what was asked. The `message` gives the cause."
struct GPUProfError <: Exception
    message::String
end

Base.showerror(io::IO, problem::GPUProfError) = print(io, "GPUProfError: ", problem.message)

# The library words its fixes for C++ and for the command. These phrases also occur in the notes of
# a report's text. No replacement may hold a character that JSON would escape.
const PHRASES = [
    "Use gpuprof::Range for a region that outlives its block, as across a" =>
        "Use `@scope`, and not a pushed NVTX range, across a",
    "Call profile_stop first, or mark the inner region with GPUPROF_SCOPE" =>
        "End that profile first, or mark the inner region with `@scope`",
    "Pass --attribute time, or set the report's attribution to Attribution::time," =>
        "Pass `attribute=:time` to the view",
    "Record with --stacks all, or with Options::stacks" => "Record with `stacks=:native`",
    "More scopes, or recording with --stacks, narrow" => "More uses of `@scope` narrow",
    "A scope gets only its own thread's launches" =>
        "A scope gets only the launches of its task and of the tasks created in it",
    "open a scope on the launching thread" => "use `@scope` in the launching task",
    "Set Options::stacks to native or all" => "Record with `stacks=:native`",
    "A Python script needs --stacks python or all" =>
        "Julia's own frames have no names, so mark the code with `@scope`",
    "Options::counters or pass --metrics to gpuprof run" => "the option `metrics`",
    "Options::counters.sampled or pass --sample activity to gpuprof run" => "`sample=:activity`",
    "Put GPUPROF_WORK(flops, bytes) in a scope" => "Call `GPUProf.work(flops, bytes)` in a scope",
    "with --pc-sampling, or with Options::counters.pc_sampling" => "with `pc_sampling=true`",
    "--pc-sampling-period" => "`pc_sampling_period`",
    "--top 0 shows all" => "`top=0` shows all",
    "--ceiling dram=3.2T" => "`ceiling=:dram => 3.2e12`",
    "--names full, or a pipe, shows all" => "`names=:full` shows all",
    "--time both gates on that" => "`time=:both` gates on that",
    "--start and --end" => "`start` and `stop`",
    "Leave out --sort" => "Leave out `sort`",
    "To profile HIP, link with -lamdhip64" => "To profile HIP, first load AMDGPU.jl",
    "To profile OpenCL, link with -lOpenCL" => "To profile OpenCL, first load OpenCL.jl",
    "Call gpuprof::prepare() before creating queues" =>
        "Run `using GPUProf` before creating queues",
]

const WORDS = [
    "AlwaysOnOptions::budget" => "`budget`",
    "AlwaysOnOptions::window" => "`window`",
    "GPUPROF_SCOPE" => "`@scope`",
    "GPUPROF_JOIN" => "`@scope`",
    "GPUPROF_WORK" => "GPUProf.work",
    "gpuprof::" => "GPUProf.",
    "profile_start" => "GPUProf.start",
    "profile_stop" => "GPUProf.stop",
    "--end" => "`stop`",
]

# The user's quoted names and paths, and commands for a shell, stay as they are.
const KEPT = raw"\"[^\"]*\"|\S*/\S*|`[^`]*`|(?:nsys|nvprof|rocprofv3|nvidia-smi) [^.]*|" *
             raw"Pass --[^.]* to gpuprof run"

const TERMS = Dict{String,String}()
const TERM_PATTERN = Ref{Regex}()

literal_pattern(text::AbstractString) = replace(text, r"[!-/:-@\[-`{-~]" => s"\\\0")

function define_terms(described_options)
    for option in described_options, spelling in (option.field, option.flag)
        isempty(spelling) || (TERMS[spelling] = "`$(option.key)`")
    end
    foreach(term -> push!(TERMS, term), [PHRASES; WORDS])
    patterns = [literal_pattern(term) * (endswith(term, "::") ? "" : raw"(?![\w-])")
                for term in sort!(collect(keys(TERMS)); by=length, rev=true)]
    TERM_PATTERN[] = Regex("$KEPT|(?<![\\w-])(?:$(join(patterns, '|')))")
end

"Rewords a message or a fix. It is not for reports, which also hold the user's own names."
function in_julia_terms(message::String)
    known_options()  # which defines the terms
    return replace(message, TERM_PATTERN[] => found -> get(TERMS, found, found))
end

"Rewords these messages and the known phrases in a report's text, even where it wraps them."
function with_julia_terms(report::String, messages::Vector{String}, escape)
    for old in [messages; first.(PHRASES)]
        new = in_julia_terms(old)
        (new == old || !isvalid(old)) && continue
        pattern = Regex(join(map(literal_pattern, split(escape(old))), raw"\s+"))
        report = replace(report, pattern => escape(new))
    end
    return report
end
