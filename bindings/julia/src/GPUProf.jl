"""
A GPU profiler for CUDA, OpenCL and HIP, inside your program.

    p = GPUProf.@profile @scope "step" step()
    GPUProf.advice(p)
    GPUProf.scope(p, "step").kernels
"""
module GPUProf

import Libdl

export @profile, @scope, GPUProfError

include("errors.jl")
include("library.jl")
include("tables.jl")
include("options.jl")
include("results.jl")
include("profile.jl")
include("recording.jl")
include("scopes.jl")
include("display.jl")
include("precompile.jl")

function __init__()
    try
        load_library()
    catch problem
        problem isa GPUProfError || rethrow()
        # A package that only marks its scopes must still run on a machine without gpuprof.
        LOAD_PROBLEM[] = problem.message
        is_precompiling = ccall(:jl_generating_output, Cint, ()) != 0
        is_precompiling || @warn problem.message _file = nothing _line = nothing
        return
    end
    connect_scopes()
    check(@api hook_opencl()::Cint)
end

end
