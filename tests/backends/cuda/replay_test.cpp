// Replays what CUPTI delivered on a GPU for the workload of record_cupti.cu.
#include <bit>
#include <deque>

#include "backends/cuda/fake_session.hpp"
#include "support/files.hpp"

using namespace gpuprof;

namespace {

class Recording {
 public:
  explicit Recording(const std::string& path) {
    std::istringstream lines(test::read_file(path));
    for (std::string line; std::getline(lines, line);) {
      std::istringstream words(line);
      std::string kind;
      words >> kind;
      if (kind == "version") {
        words >> settings.version;
      } else if (kind == "name") {
        unsigned domain = 0;
        unsigned id = 0;
        words >> domain >> id;
        words >> settings.call_names[{static_cast<CUpti_CallbackDomain>(domain), id}];
      } else if (kind == "stream") {
        std::uintptr_t handle = 0;
        words >> handle;
        words >> streams_[handle];
      } else if (kind == "enter" || kind == "exit") {
        Callback& callback = callbacks_.emplace_back(Callback{kind == "enter"});
        words >> callback.time;
        if (unsigned domain = 0; callback.entering) {
          words >> domain >> callback.call.id >> callback.call.correlation >>
              callback.call.context >> callback.arguments[0] >> callback.arguments[1];
          callback.call.domain = static_cast<CUpti_CallbackDomain>(domain);
        }
      } else if (kind == "record") {
        std::string hex;
        Record& record = records_.emplace_back();
        words >> hex >> record.name;
        for (std::size_t at = 0; at < hex.size(); at += 2) {
          record.bytes.push_back(
              static_cast<std::uint8_t>(std::stoi(hex.substr(at, 2), nullptr, 16)));
        }
      }
    }
  }

  /// Makes the calls on this thread, in their order and at their pace, and then emits the records.
  void replay() {
    for (const auto& [handle, id] : streams_)
      fake_cupti::name_stream(std::bit_cast<CUstream>(handle), id);
    REQUIRE_FALSE(callbacks_.empty());
    shift_ = fake_cupti::now() - callbacks_.front().time;
    make_calls();
    for_each_timed([&](auto& record) {
      record.start += shift_;
      record.end += shift_;
    });
    for (Record& record : records_) {
      if (!record.name.empty()) record.as<CUpti_ActivityKernel5>().name = record.name.c_str();
      fake_cupti::emit(record.bytes.data(), record.bytes.size());
    }
  }

  fake_cupti::Settings settings;

 private:
  struct Callback {
    bool entering = false;
    std::uint64_t time = 0;
    fake_cupti::Call call = {};
    std::array<std::uint64_t, 2> arguments = {};
  };

  /// Up to the exit of the call around them.
  void make_calls() {
    while (next_ < callbacks_.size()) {
      Callback& callback = callbacks_[next_++];
      while (fake_cupti::now() < callback.time + shift_) {
      }
      if (!callback.entering) return;
      callback.call.parameters = callback.arguments.data();
      fake_cupti::make_call(callback.call, [&] { make_calls(); });
    }
  }

  struct Record {
    std::vector<std::uint8_t> bytes;
    std::string name;

    template <class T>
    T& as() {
      return *reinterpret_cast<T*>(bytes.data());
    }
  };

  template <class Visit>
  void for_each_timed(Visit visit) {
    for (Record& record : records_) {
      switch (record.as<CUpti_Activity>().kind) {
        case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
          visit(record.as<CUpti_ActivityKernel5>());
          break;
        case CUPTI_ACTIVITY_KIND_MEMCPY: visit(record.as<CUpti_ActivityMemcpy4>()); break;
        case CUPTI_ACTIVITY_KIND_MEMSET: visit(record.as<CUpti_ActivityMemset3>()); break;
        default: break;
      }
    }
  }

  std::deque<Record> records_;
  std::vector<Callback> callbacks_;
  std::map<std::uintptr_t, std::uint32_t> streams_;
  std::size_t next_ = 0;
  std::uint64_t shift_ = 0;
};

}  // namespace

TEST_CASE("callbacks and records from a real GPU give the workload that made them") {
  Recording recording(test::data_file(GENERATE("cupti-12.6.txt", "cupti-13.0.txt")));
  test::FakeCudaSession session(recording.settings);
  session.start();
  {
    GPUPROF_SCOPE("replay");
    recording.replay();
  }
  const Profile profile = session.stop();
  test::require_complete(profile);

  CHECK(test::call_names(profile) ==
        std::vector<std::string>{"cudaMemcpy", "cudaMemsetAsync", "cudaLaunchKernel",
                                 "cudaEventRecord", "cudaStreamWaitEvent", "cudaMemcpyAsync",
                                 "cudaEventRecord", "cudaEventSynchronize", "cudaStreamSynchronize",
                                 "cudaDeviceSynchronize"});
  const auto found = profile.scope("replay").activities;
  REQUIRE(found.size() == 4);
  CHECK(found[0].kind == ActivityKind::copy_htod);
  CHECK(found[0].bytes == 4096U);
  CHECK(found[0].source_memory == MemoryKind::pageable);
  CHECK(found[1].kind == ActivityKind::fill);
  CHECK(found[1].bytes == 1000U);
  CHECK(found[2].name == "void reverse<float>(float*)");
  CHECK(found[2].grid == Dim3{3, 2, 1});
  CHECK(found[2].block == Dim3{64, 1, 1});
  CHECK(found[2].static_shared_bytes == 256U);
  CHECK(found[2].dynamic_shared_bytes == 128U);
  CHECK(found[2].stream == found[1].stream);
  CHECK(found[3].kind == ActivityKind::copy_dtoh);
  CHECK(found[3].destination_memory == MemoryKind::pinned);
  CHECK(found[3].start_ns >= test::end_of(found[2]));

  const auto waits = profile.waits();
  REQUIRE(waits.size() == 4);
  CHECK(waits[0].kind == WaitKind::stream_for_event);
  CHECK(waits[0].stream == found[3].stream);
  CHECK(waits[0].awaited_stream == found[2].stream);
  CHECK(waits[1].kind == WaitKind::host_for_event);
  CHECK(waits[1].awaited_stream == found[3].stream);
  CHECK(waits[2].kind == WaitKind::host_for_stream);
  CHECK(waits[3].kind == WaitKind::host_for_context);
}
