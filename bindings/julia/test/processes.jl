# What needs a process of its own: more threads, PoCL's log, and finding the library.

script(code) = julia("--threads=4", "--eval", """
    using GPUProf, Test
    include($(repr(joinpath(@__DIR__, "opencl.jl"))))
    const device = CL.Device()
    $code""")

@testset "several threads" begin
    tests = script("include($(repr(joinpath(@__DIR__, "scopes.jl"))))")
    process = run(ignorestatus(tests))
    @test (process.exitcode, process.termsignal) == (0, 0)
end

@testset "counts equal PoCL's log" begin
    folder = mktempdir()
    log, capture = joinpath(folder, "log"), joinpath(folder, "run.gpuprof")
    program = script("""
        GPUProf.save($(repr(capture)), @profile begin
            @sync for bytes in (4, 8)
                Threads.@spawn @scope bytes foreach(_ -> (CL.copy(device, bytes); yield()), 1:10)
            end
            foreach(_ -> CL.launch(device), 1:7)
            CL.finish(device)
        end)""")
    run(addenv(program, "POCL_TRACING" => "text", "POCL_TRACING_OPT" => log))
    completed = filter(contains("| complete"), readlines(log))
    logged(pattern) = count(contains(pattern), completed) / 2  # the log also has the warm-up
    profile = GPUProf.load(capture)
    @test GPUProf.scope(profile, "4").copies == logged(r"copy_buffer.*size=4\b") == 10
    @test GPUProf.scope(profile, "8").copies == logged(r"copy_buffer.*size=8\b") == 10
    @test GPUProf.scope(profile, []).kernels == logged("name=count_up") == 7
    @test length(GPUProf.activities(profile)) == logged("")
    @test GPUProf.overview(profile).untimed == 0
end

@testset "finding the library" begin
    in_use = realpath(GPUProf.library_path())
    command = joinpath(dirname(dirname(in_use)), "bin", "gpuprof")
    found(; library=nothing, path="") =
        withenv(() -> realpath(GPUProf.find_library()),
                 "GPUPROF_LIBRARY" => library, "PATH" => path)

    @test found(library=in_use) == found(library=dirname(in_use)) == in_use
    @test found(path=dirname(command)) == in_use
    @test_throws "GPUPROF_LIBRARY is \"/absent\"" found(library="/absent", path=dirname(command))

    # As in a wheel, the command on the PATH is a script that is far from the library.
    scripts = mkdir(joinpath(mktempdir(), "bin"))
    write(joinpath(scripts, "gpuprof"),
          "#!/bin/sh\nexec $(Base.shell_escape_posixly(command)) \"\$@\"\n")
    chmod(joinpath(scripts, "gpuprof"), 0o755)
    @test realpath(GPUProf.library_of_command(joinpath(scripts, "gpuprof"))) == in_use

    function output_with(variables...)
        code = """using GPUProf
            print(@scope("unrecorded", 42), " ")
            try print(realpath(GPUProf.library_path()))
            catch problem; showerror(stdout, problem) end"""
        program = addenv(julia("--eval", code),
                         "GPUPROF_LIBRARY" => nothing, "PATH" => "", variables...)
        return read(pipeline(program; stderr=devnull), String)
    end
    @test output_with("LD_LIBRARY_PATH" => dirname(in_use)) == "42 $in_use"

    broken = mktempdir()
    write(joinpath(broken, "libgpuprof_io.so"), "not a library")
    @test occursin(r"^42 GPUProfError: .*could not load.*set GPUPROF_LIBRARY"s,
                   output_with("GPUPROF_LIBRARY" => broken))
end
