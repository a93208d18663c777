# These need gpuprof's library and PoCL.
using GPUProf
using Test

include("opencl.jl")
const device = CL.Device()

"Another Julia process, in the same environment."
julia(arguments...) =
    `$(Base.julia_cmd()) --startup-file=no --project=$(Base.active_project()) $arguments`

@testset "GPUProf" begin
    foreach(include, ["recording.jl", "scopes.jl", "results.jl", "processes.jl"])
end
