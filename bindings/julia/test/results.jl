const ODD_NAME = "<b>\$x\" --top Options::stacks é\e[1m"

function three_steps(copies)
    for _ in 1:3
        @scope "step" begin
            @scope "compute" (GPUProf.work(1e6, 1024); CL.launch(device))
            @scope ODD_NAME foreach(_ -> CL.copy(device, 8), 1:copies)
            CL.finish(device)
        end
    end
end
const recorded = @profile three_steps(10)

@testset "views" begin
    for view in GPUProf.views()
        result = getproperty(GPUProf, view)(recorded)
        @test startswith(GPUProf.text(result, :json), "{")
        @test string(result) == string(GPUProf.report(recorded, view)) != ""
        @test result.diagnostics isa GPUProf.Table
        @test !isempty(repr("text/html", result))
        # No fix is left in the terms of C++ or of the command.
        said = replace(string(result), "--top Options::stacks" => "", r"`[^`]*`" => "")
        @test match(r"\w*Options::\w+|GPUPROF_(WORK|SCOPE)|gpuprof::| --[a-z]+", said) === nothing
    end
    @test sort(GPUProf.summary(recorded).gpu_activities.calls) == [3, 30]
    @test GPUProf.summary(recorded; scope="compute").gpu_activities.name == ["count_up"]
    @test GPUProf.steps(recorded).steps.kernels == [1, 1, 1]
    @test length(GPUProf.gpu_trace(recorded; scope=:step, pass=2).gpu_trace) == 11
    @test isempty(GPUProf.gpu_trace(recorded; stop=1e-9).gpu_trace.name)
    @test occursin("count_up", GPUProf.text(GPUProf.summary(recorded), :csv))
    @test 3.2e12 in GPUProf.roofline(recorded; ceiling=:dram => 3.2e12).ceilings.per_second
    @test_throws GPUProfError GPUProf.report(recorded, :nonsense)
    @test_throws "no report option `backends`" GPUProf.summary(recorded; backends=:cuda)
    @test_throws "Choose from gpu_activities" GPUProf.summary(recorded).nonsense

    step = GPUProf.scope(recorded, "step")
    @test (step.calls, step.kernels, step.copies, step.copied_bytes) == (3, 3, 30, 240)
    @test GPUProf.scope(recorded, ["step", ODD_NAME]).copies == 30
    @test GPUProf.scope(recorded, []).operations == 0
    @test_throws GPUProfError GPUProf.scope(recorded, "absent")
    prediction = GPUProf.what_if(recorded, "count_up" => 0.001)
    @test prediction.predicted_ns > prediction.window_ns
end

@testset "tables" begin
    table = GPUProf.activities(recorded)
    columns = GPUProf.columns(table)
    # These are the two types that Tables.jl calls RowTable and ColumnTable.
    @test table isa AbstractVector{<:NamedTuple}
    @test columns isa NamedTuple{names,<:Tuple{Vararg{AbstractVector}}} where {names}
    @test isconcretetype(eltype(table))
    @test fieldtypes(eltype(table)) == map(eltype, values(columns))
    @test all(==(33), map(length, values(columns)))
    @test isequal(Tuple(table[2]), map(column -> column[2], values(columns)))
    @test table.duration_ns === columns.duration_ns
    @test table.duration_ns isa Vector{Int64}
    @test isequal(table.bytes[1:2], [missing, 8])
    @test table.scope[1:2] == [["step", "compute"], ["step", ODD_NAME]]
    @test sum(table.duration_ns) == GPUProf.scope(recorded, "step").gpu_ns
    @test filter(row -> row.kind == "kernel", table).name == fill("count_up", 3)
    @test length(table[table.kind.!="kernel"]) == 30
    @test issorted(sort(table; by=row -> row.duration_ns).duration_ns)
    @test_throws BoundsError table[34]
    @test_throws "no column `nonsense`" table.nonsense

    @test count(==("clFinish"), GPUProf.api_calls(recorded).name) == 3
    @test length(GPUProf.scope_calls(recorded)) == 9
    @test length(GPUProf.waits(recorded)) == 3
    @test isempty(GPUProf.allocations(recorded))
end

@testset "display" begin
    @test repr("text/plain", recorded) == string(GPUProf.summary(recorded))
    @test startswith(repr(recorded), "GPUProf.Profile(")
    page = repr("text/html", recorded)
    @test startswith(page, "<iframe") && count("<", page) == 2

    table = GPUProf.activities(recorded)
    html = repr("text/html", table)
    @test count("<tr>", html) == 21
    @test occursin("&lt;b&gt;", html) && !occursin("<b>", html)
    @test !occursin('\e', repr("text/plain", table))
    narrow = sprint(show, "text/plain", table; context=(:limit => true, :displaysize => (24, 60)))
    @test all(line -> textwidth(line) <= 60, split(narrow, '\n')[1:end-1])
    @test occursin("More columns: ", narrow)
    @test occursin("copies = 30", repr("text/plain", GPUProf.scope(recorded, "step")))
    @test occursin("--top Options::stacks", string(GPUProf.scopes(recorded)))
end

@testset "fixes in Julia's terms" begin
    cut = GPUProf.profile(warmup=false) do
        entered = Base.Event()
        Threads.@spawn @scope "unfinished" (notify(entered); wait(Base.Event()))
        wait(entered)
    end
    scopes = GPUProf.scopes(cut)
    for said in (join(scopes.diagnostics.fix), string(scopes), GPUProf.text(scopes, :json))
        @test occursin("GPUProf.stop", said) && !occursin("profile_stop", said)
    end

    overflowed = @profile warmup = false buffer_bytes = "64K" for _ in 1:5000
        @scope "x"^2000 * string(rand()) nothing
    end
    @test_logs (:warn, r"incomplete.*`buffer_bytes`"s) GPUProf.scope_calls(overflowed)
    @test_logs GPUProf.scope_calls(overflowed)
end

@testset "files and comparisons" begin
    folder = mktempdir()
    path = GPUProf.save(joinpath(folder, "run.gpuprof"), recorded)
    @test GPUProf.activities(GPUProf.load(path)).duration_ns ==
          GPUProf.activities(recorded).duration_ns
    @test GPUProf.scope(GPUProf.load(path, path; totals_only=true), "step").kernels == 6
    @test GPUProf.scope(recorded + deepcopy(recorded), "step").kernels == 6
    @test_throws SystemError GPUProf.load(joinpath(folder, "absent"))
    @test_throws GPUProfError GPUProf.load(@__FILE__)
    @test_throws GPUProfError GPUProf.save(joinpath(folder, "absent", "run.gpuprof"), recorded)

    page = GPUProf.export_to(joinpath(folder, "run.html"), recorded; title="My title")
    @test occursin("My title", read(page, String))
    trace = GPUProf.export_to(joinpath(folder, "trace"), recorded; format=:chrome)
    @test sort(GPUProf.summary(GPUProf.load(trace)).gpu_activities.calls) == [3, 30]
    @test_throws GPUProfError GPUProf.export_to(trace, recorded; format=:nonsense)

    more = @profile three_steps(20)
    counts = (fail_over=false, fail_on=:bytes)
    @test GPUProf.diff(recorded, recorded; counts...).gate == "passed"
    @test GPUProf.diff([recorded, recorded], [more, more]; counts...).gate == "failed"
    grown = GPUProf.diff(path, more; counts...)
    @test grown.gate == "failed"
    @test "step" in grown.rows.name
    @test occursin('|', GPUProf.text(grown, :markdown))
    @test occursin("25%", string(GPUProf.diff(recorded, recorded; fail_over=0.25)))
    @test_throws GPUProfError GPUProf.diff(GPUProf.Profile[], recorded)
end
