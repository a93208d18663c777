# This file also runs in a process with several threads.
using Base.CoreLogging: NullLogger, current_logger, with_logger

copies(count) = foreach(_ -> (CL.copy(device); yield()), 1:count)

"How many copies `f` made in each scope, by its path."
function copies_by_scope(f)
    profile = GPUProf.profile(() -> (f(); CL.finish(device)); warmup=false)
    @test GPUProf.overview(profile).complete
    counts = Dict{String,Int}()
    for path in GPUProf.activities(profile).scope
        counts[join(path, '/')] = get(counts, join(path, '/'), 0) + 1
    end
    return counts
end

"Yields while a pinned task keeps this thread busy, so that another thread must resume the caller."
function move_to_another_thread()
    first, has_moved, deadline = Threads.threadid(), Threads.Atomic{Bool}(false), time() + 60
    blocker = @task while !has_moved[] && time() < deadline
        GC.safepoint()
        Libc.systemsleep(0.0001)
    end
    ccall(:jl_set_task_tid, Cint, (Any, Cint), blocker, first - 1)
    schedule(blocker)
    while Threads.threadid() == first && time() < deadline
        yield()
    end
    has_moved[] = true
    time() < deadline || error("The task did not migrate.")
end

@testset "@scope on $(Threads.nthreads()) thread(s)" begin
    @testset "two tasks with ten copies each" begin
        order = String[]
        counts = copies_by_scope() do
            # Inside a task of its own, since @async ties its parent to the thread.
            pair = Threads.@spawn @sync for name in ("a", "b")
                @async @scope name for _ in 1:10
                    push!(order, name)
                    copies(1)
                end
            end
            wait(pair)
        end
        @test order == repeat(["a", "b"], 10)
        @test counts == Dict("a" => 10, "b" => 10)

        counts = copies_by_scope() do
            @sync for name in ("a", "b")
                Threads.@spawn @scope name for _ in 1:10
                    copies(1)
                    Threads.nthreads() > 1 && move_to_another_thread()
                end
            end
        end
        @test counts == Dict("a" => 10, "b" => 10)
    end

    @testset "child tasks" begin
        counts = copies_by_scope() do
            go = Base.Event()
            older = Threads.@spawn (wait(go); copies(1))
            @scope "parent" begin
                notify(go)
                wait(older)
                @sync begin
                    Threads.@spawn copies(2)
                    Threads.@spawn wait(Threads.@spawn copies(3))
                    Threads.@spawn (task_local_storage(:other, 1);
                                    @scope("child", copies(4)); copies(5))
                    @scope "sibling" copies(6)
                end
                Threads.@threads for _ in 1:7
                    CL.copy(device)
                end
            end
            copies(8)
        end
        @test counts == Dict("" => 9, "parent" => 17, "parent/child" => 4, "parent/sibling" => 6)
    end

    @testset "a child that outlives the scope" begin
        counts = copies_by_scope() do
            go = Base.Event()
            child = @scope "parent" Threads.@spawn (wait(go); copies(1); @scope "late" copies(2))
            GC.gc(false)
            notify(go)
            wait(child)
        end
        @test counts == Dict("parent" => 1, "parent/late" => 2)
    end

    @testset "exceptions and jumps" begin
        leave() = @scope "returns" (copies(1); return 7; copies(100))
        counts = copies_by_scope() do
            @scope "outer" begin
                @test_throws ErrorException @scope "throws" (copies(2); error("on purpose"))
                failing = Threads.@spawn @scope "fails" (copies(3); error("on purpose"))
                @test_throws TaskFailedException wait(failing)
                @test leave() == 7
                while true
                    @scope :breaks break
                end
                copies(4)
            end
            copies(5)
        end
        @test counts ==
              Dict("" => 5, "outer" => 4, "outer/throws" => 2,
                   "outer/fails" => 3, "outer/returns" => 1)
    end

    @testset "loggers and foreign threads" begin
        logger = current_logger()
        counts = copies_by_scope() do
            @scope "outer" begin
                @test current_logger() === logger
                with_logger(NullLogger()) do
                    copies(1)
                    @scope "inner" wait(Threads.@spawn (@assert current_logger() isa NullLogger;
                                                        copies(2)))
                end
                wait(Threads.@spawn copies(3))
                known_threads = Threads.maxthreadid()
                CL.flush_on_foreign_thread(device)
                @test Threads.maxthreadid() == known_threads
            end
        end
        @test counts == Dict("outer" => 4, "outer/inner" => 2)

        # The documented limit: a replaced context hides the scope from the tasks created under it.
        counts = copies_by_scope() do
            @scope "outer" with_logger(NullLogger()) do
                wait(Threads.@spawn (copies(1); @scope "child" copies(2)))
            end
        end
        @test counts == Dict("" => 1, (VERSION >= v"1.11" ? "outer/child" : "child") => 2)
    end

    @testset "totals" begin
        profile = @profile warmup = false summary_only = true @scope "parent" @sync for _ in 1:2
            Threads.@spawn for _ in 1:4
                copies(5)
                @scope "child" copies(1)
                CL.finish(device)
                sleep(0.05)  # so that the window is cut and added up meanwhile
            end
        end
        @test GPUProf.scope(profile, "parent").copies == 48
        @test GPUProf.scope(profile, ["parent", "child"]).copies == 8
    end

    @testset "a seeded tree of tasks, while contexts are collected" begin
        expected, guard = Dict{String,Int}(), ReentrantLock()
        function grow(path, seed)
            copies(seed % 3)
            key = join(path, '/')
            seed % 3 == 0 || @lock guard expected[key] = get(expected, key, 0) + seed % 3
            seed % 97 == 0 && GC.gc(false)
            length(path) < 5 && @sync for branch in 1:3
                next, name = (48271 * (seed + branch)) % 2147483647, string(branch)
                next % 3 == 0 ? Threads.@spawn(@scope name grow([path; name], next)) :
                next % 3 == 1 ? @scope(name, Threads.@spawn grow([path; name], next)) :
                @scope(name, grow([path; name], next))
            end
        end
        @test copies_by_scope(() -> grow(String[], 1)) == expected
        @test length(expected) > 200
    end

    @testset "outside a window" begin
        value = @scope "idle" assigned = 3
        @test value == assigned == 3
        @test_throws ArgumentError @scope "a\0b" 1
        @test (@scope "before" copies_by_scope(() -> @scope "in" copies(1))) == Dict("in" => 1)
    end
end
