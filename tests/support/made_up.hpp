// Windows with chosen times, for testing analyses and reports to the nanosecond.
#pragma once

#include "report/profile_data.hpp"

namespace test {

namespace core = gpuprof::core;

/// All clocks count nanoseconds from the window's start, unless a test adds its own.
class MadeUpWindow {
 public:
  static constexpr core::SourceId source{1};
  static constexpr std::int64_t start_ns = 5'000'000'000;

  MadeUpWindow() {
    add(core::ClockDef{core::ClockId::host, {}, "monotonic", 1'000'000'000});
    add(core::ClockPair{core::ClockId::host, {}, start_ns, 0});
    add(core::WindowStart{});
    add(core::SourceDef{source, "cuda", "CUDA", false, true});
    add(core::DeviceDef{source, 0, "Quadro M1000M", "driver", 4, 1024});
  }

  template <class Record>
  void add(const Record& record, std::uint32_t thread = 1) {
    // As the journal does.
    constexpr core::RecordClass kind = Record::traits.record_class;
    if (kind != core::RecordClass::scope && kind != core::RecordClass::event) thread = 0;
    std::string bytes;
    core::encode_onto(bytes, record);
    capture_->append_in_memory(gpuprof::ThreadId{thread}, bytes);
  }

  void begin(std::string_view name, std::int64_t time, std::uint32_t thread = 1) {
    add(core::NamedScopeBegin{{core::Stamp{time}}, name}, thread);
  }
  void end(std::int64_t time, std::uint32_t thread = 1) {
    add(core::ScopeEnd{{core::Stamp{time}}}, thread);
  }

  core::StringId string(std::string_view text) {
    add(core::StringDef{core::StringId{++last_id_}, text});
    return core::StringId{last_id_};
  }

  core::QueueId queue(std::uint64_t stream, core::ClockId clock = core::ClockId::host) {
    add(core::QueueDef{core::QueueId{++last_id_}, source, 0, 1, stream, clock});
    return core::QueueId{last_id_};
  }

  core::LaunchConfigId config(core::LaunchConfigDef def) {
    def.id = core::LaunchConfigId{++last_id_};
    add(def);
    return def.id;
  }

  core::LaunchConfigId kernel_config(std::string_view name) {
    return config({{},
                   gpuprof::ActivityKind::kernel,
                   string(name),
                   {},
                   {},
                   gpuprof::Dim3{},
                   gpuprof::Dim3{},
                   32,
                   0,
                   0});
  }

  void call(std::string_view name, std::uint64_t correlation, std::int64_t start,
            std::int64_t length, std::uint32_t thread = 1) {
    add(core::Call{source, string(name), core::Correlation{correlation}, core::Stamp{start}, length,
                   0},
        thread);
  }

  void kernel(std::string_view name, std::uint64_t correlation, std::int64_t start,
              std::int64_t length, std::uint64_t stream = 7,
              gpuprof::Timing timing = gpuprof::Timing::kept) {
    add(core::Operation{kernel_config(name),
                        queue(stream),
                        core::Correlation{correlation},
                        core::Stamp{start},
                        length,
                        {},
                        {},
                        timing});
  }

  void copy(gpuprof::ActivityKind kind, std::uint64_t correlation, std::int64_t start,
            std::int64_t length, core::MaybeCount bytes) {
    add(core::Operation{
        config({{}, kind, {}, gpuprof::MemoryKind::pageable, gpuprof::MemoryKind::device}),
        queue(7), core::Correlation{correlation}, core::Stamp{start}, length, bytes});
  }

  void allocate(std::uint64_t correlation, std::int64_t time, std::uint64_t address,
                std::uint64_t bytes, bool freed = false) {
    add(core::Allocation{source,
                         core::Correlation{correlation},
                         address,
                         core::Stamp{time},
                         {},
                         bytes,
                         gpuprof::MemoryKind::device,
                         0,
                         freed});
  }

  const core::Capture& capture() const { return *capture_; }

  /// The window closes long after its stop, as if it had waited for the device.
  gpuprof::Profile stop(std::int64_t time) {
    constexpr std::int64_t hour = 3'600'000'000'000;
    add(core::WindowStop{core::Stamp{time}});
    add(core::ClockPair{core::ClockId::host, core::Stamp{time + hour}, start_ns + time + hour, 0});
    add(core::WindowEnd{});
    return gpuprof::detail::ProfileData::make_profile({capture_});
  }

 private:
  std::shared_ptr<core::Capture> capture_ = std::make_shared<core::Capture>(~std::size_t{0});
  std::uint64_t last_id_ = 0;
};

}  // namespace test
