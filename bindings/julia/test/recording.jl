@testset "@profile" begin
    runs = Ref(0)
    step() = (runs[] += 1; CL.launch(device); CL.finish(device))
    kernels(profile) = count(==("kernel"), GPUProf.activities(profile).kind)

    @test kernels(@profile step()) == 1
    @test runs[] == 2
    @test kernels(@profile warmup = false step()) == 1
    @test runs[] == 3
    warmup = 3
    @test kernels(@profile warmup backends = [:opencl] stop_timeout = 20.5 step()) == 1
    @test runs[] == 7
    @test kernels(GPUProf.profile(step; buffer_bytes=2^20)) == 1

    totals = @profile summary_only = true step()
    @test GPUProf.summary(totals).gpu_activities.calls == [1]
    @test_throws "record without `summary_only`" GPUProf.activities(totals)

    # A bad option is refused before the warm-up.
    runs[] = 0
    @test_throws "no recording option `bakends`" @profile bakends = :opencl step()
    @test_throws ArgumentError @profile buffer_bytes = "many" step()
    @test_throws "takes one value" @profile buffer_bytes = [1, 2] step()
    @test_throws "cannot be a" @profile stacks = sin step()
    @test_throws "must not be negative" @profile warmup = -1 step()
    @test runs[] == 0
    @test_throws "takes `option=value`" macroexpand(@__MODULE__, :(@profile 1 + 1 step()))

    @test_throws DomainError @profile warmup = false sqrt(-1.0)
    @test !GPUProf.profiling()
    @test_throws "Another profile is recording" @profile warmup = false @profile step()
    @test !GPUProf.profiling()
    @test_throws "Nothing is recording" GPUProf.stop()

    GPUProf.start()
    step()
    @test kernels(GPUProf.snapshot(wait=20)) == 1
    step()
    @test kernels(GPUProf.stop()) == 2
end

@testset "always-on mode" begin
    @test_throws "`budget` is a share" GPUProf.always_on_start(budget=0)
    GPUProf.always_on_start(budget=0.5, window=0.001)
    has_scope(profile) = ["step"] in GPUProf.estimate(profile).scopes.path
    @test :ok == timedwait(60; pollint=0.01) do
        for _ in 1:100
            @scope "step" (CL.copy(device); CL.finish(device))
            GPUProf.quiet_point()
        end
        has_scope(GPUProf.always_on_snapshot())
    end
    @test has_scope(GPUProf.always_on_stop())
end
