// NCCL's calls, made as NCCL makes them through NVTX, and their kernels under the fake CUPTI.
#if __has_include(<nvtx3/nvToolsExtPayload.h>)
#include <nvtx3/nvToolsExtPayload.h>
#endif

#include "backends/cuda/fake_records.hpp"
#include "backends/cuda/fake_session.hpp"
#include "backends/nvtx/nccl_calls.hpp"

using namespace gpuprof;
using namespace fake_records;
using nvtx::NcclCalls;

#ifdef NVTX_PAYLOAD_TYPE_EXT
static_assert(sizeof(nvtx::Payload) == sizeof(nvtxPayloadData_t) &&
              sizeof(nvtx::Schema::Entry) == sizeof(nvtxPayloadSchemaEntry_t));
static_assert(offsetof(nvtx::Schema, id) == offsetof(nvtxPayloadSchemaAttr_t, schemaId));
static_assert(offsetof(nvtx::Schema::Entry, offset) == offsetof(nvtxPayloadSchemaEntry_t, offset));
#endif

namespace {

struct FakeNccl {
  enum Call : std::uint64_t {
    init_rank = 0,
    init_all = 1,
    all_gather = 4,
    all_reduce = 5,
    send = 9
  };

  FakeNccl() {
    using Entry = nvtx::Schema::Entry;
    const Entry hash{0, Entry::uint64, "NCCL communicator ID"};
    const Entry size{0, Entry::size, "Message size [bytes]", nullptr, 0, 8};
    declare(init_rank, {hash, {0, Entry::c_int, "No. of ranks"}, {0, Entry::c_int, "Rank"}});
    declare(init_all, {hash, {0, Entry::c_int, "No. of devices"}});
    declare(all_gather, {hash, size});
    declare(all_reduce, {hash, size, {0, (1 << 24) + 24, "Reduction operation"}});
    declare(send, {hash, size, {0, Entry::c_int, "Peer rank"}});
  }

  static void declare(Call call, const std::vector<nvtx::Schema::Entry>& entries) {
    NcclCalls::on_schema({.field_mask = nvtx::Schema::has_entries_and_id,
                          .entries = entries.data(),
                          .entry_count = entries.size(),
                          .id = (1 << 24) + call});
  }

  /// Returns the hash of a communicator of four ranks.
  static std::uint64_t create(Call call) {
    static std::uint64_t hashes = 0;
    const std::array<std::uint64_t, 2> data{++hashes, 4};
    const nvtx::Payload payload{(1 << 24) + call, sizeof data, data.data()};
    NcclCalls::on_push("ncclCommInit", {});
    NcclCalls::on_pop({&payload, 1});
    return hashes;
  }

  static void make(
      Call call, std::uint64_t hash, std::uint64_t bytes,
      const std::function<void()>& inside = [] {}) {
    const std::array<std::uint64_t, 3> data{hash, bytes, 1};
    const nvtx::Payload payload{(1 << 24) + call, sizeof data, data.data()};
    NcclCalls::on_push("", {&payload, 1});
    inside();
    NcclCalls::on_pop({});
  }

  static void in_group(const std::function<void()>& calls, const std::function<void()>& at_end) {
    NcclCalls::on_push("ncclGroupStart", {});
    NcclCalls::on_pop({});
    calls();
    NcclCalls::on_push("ncclGroupEnd", {});
    at_end();
    NcclCalls::on_pop({});
  }

  void run(std::uint64_t length, const char* name = "ncclDevKernel_Generic") {
    const std::uint64_t start = now();
    ++id;
    fake_cupti::launch_call(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, name, id,
                            [&] { emit(kernel(id, start, start + length, name)); });
  }

  using Row = std::tuple<std::string, std::uint64_t, std::uint64_t, std::int64_t>;

  /// The name, size, calls and time of each.
  std::vector<Row> stop() {
    std::vector<Row> rows;
    for (const CollectiveStats& row : session.stop().collectives().rows)
      rows.emplace_back(row.name, row.bytes.value_or(0), row.calls, row.total_ns);
    return rows;
  }

  test::FakeCudaSession session{settings()};
  std::uint32_t id = 0;
};

}  // namespace

TEST_CASE_METHOD(
    FakeNccl,
    "a collective gets its kernel, and the size of a communicator from before the window") {
  const std::uint64_t hash = create(init_rank);
  session.start();
  make(all_reduce, hash, 1);  // as with one rank, it launches nothing
  make(all_gather, hash, 100, [&] {
    run(50, "set_up_buffers");
    run(700);
    run(300);  // NCCL can need several kernels
  });
  CHECK(stop() == std::vector<Row>{{"AllGather", 400, 1, 1000}});
}

TEST_CASE_METHOD(FakeNccl, "the calls of nested groups share a kernel for each communicator") {
  const std::uint64_t first = create(init_rank);
  const std::uint64_t second = create(init_rank);
  session.start();
  in_group(
      [&] {
        make(all_reduce, first, 299);
        in_group([&] { make(send, second, 8); }, [] {});
        run(9, "users_kernel");
        make(all_reduce, first, 99);
      },
      [&] {
        run(800);
        run(100);
      });
  CHECK(stop() == std::vector<Row>{{"AllReduce", 299, 1, 600},
                                   {"AllReduce", 99, 1, 200},
                                   {"SendRecv", 8, 1, 100}});
}

TEST_CASE_METHOD(FakeNccl, "where one thread drives several ranks, each kernel gets its own call") {
  const std::uint64_t hash = create(init_all);
  session.start();
  in_group(
      [&] {
        for (std::uint64_t rank = 0; rank < 4; ++rank) make(all_reduce, hash, 1 + rank);
      },
      [&] {
        for (std::uint64_t rank = 0; rank < 4; ++rank) run(400 - 100 * rank);
      });
  CHECK(stop() == std::vector<Row>{{"AllReduce", 1, 1, 400},
                                   {"AllReduce", 2, 1, 300},
                                   {"AllReduce", 3, 1, 200},
                                   {"AllReduce", 4, 1, 100}});
}

TEST_CASE_METHOD(
    FakeNccl,
    "each replay of a graph has the collectives that were captured, inside a window or before it") {
  const std::uint64_t hash = create(init_rank);
  const auto add_node = [](std::uintptr_t node) {
    fake_cupti::graph_event(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, node);
  };
  session->prepare({});
  make(all_reduce, hash, 64, [&] { add_node(11); });
  session.start();
  make(all_gather, hash, 8, [&] {
    fake_cupti::launch_call(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, "ncclDevKernel", ++id,
                            [&] { add_node(12); });
  });
  for (int replay = 0; replay < 3; ++replay) {
    call(++id);
    for (const std::uint64_t node : {11, 12}) {
      auto record = kernel(id, now(), 0, "ncclDevKernel_Generic");
      record.end = record.start + (node == 11 ? 200 : 100);
      record.graphNodeId = node;
      emit(record);
    }
  }
  CHECK(stop() == std::vector<Row>{{"AllReduce", 64, 3, 600}, {"AllGather", 32, 3, 300}});
}
