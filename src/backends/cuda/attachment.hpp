#pragma once

#include <gpuprof/diagnostic.hpp>
#include <gpuprof/options.hpp>

#include <mutex>
#include <optional>

#include "backends/cuda/activity_buffers.hpp"
#include "backends/cuda/activity_decoder.hpp"
#include "backends/cuda/counters/counter_reader.hpp"
#include "backends/cuda/driver.hpp"
#include "backends/cuda/host_functions.hpp"
#include "backends/cuda/kernel_tracing.hpp"
#include "backends/cuda/memory_mappings.hpp"
#include "backends/cuda/vendor_threads.hpp"
#include "base/serial_executor.hpp"

namespace gpuprof::cuda {

/// The attachment to CUPTI, from subscribing to finalising. It outlasts windows. CUPTI has one set
/// of callbacks for a process, so only one of these may be attached at a time.
class Attachment {
 public:
  /// Gets what CUPTI delivers, on any thread.
  class Client {
   public:
    virtual ~Client() = default;
    virtual bool wants_records() const = 0;
    virtual void on_record(const CUpti_Activity& record) noexcept = 0;
    /// Only while launches are watched.
    virtual void on_launch(const Launch& launch) = 0;
    /// A recorded call has returned the sticky error of a kernel fault.
    virtual void on_kernel_fault(int result) = 0;
    virtual void on_context_end(CUcontext context) = 0;
    virtual void on_module_unload(CUcontext context) = 0;
    /// An error or warning after which CUPTI goes on.
    virtual void on_message(const char* message) = 0;
    /// CUPTI has finalised itself.
    virtual void on_fatal_error(const char* message) noexcept = 0;
  };

  explicit Attachment(Client& client) : client_(client) {}
  ~Attachment();

  /// Also cancels an automatic detach that has not happened yet.
  void configure(const Options& options);

  /// Returns the cause of a failure, or nothing. It leaves the tracing of kernels on.
  std::optional<Diagnostic> attach();
  bool attached() const { return subscribed == this; }

  /// Call at each start: a client that never subscribes, such as CUDA.jl, may have replaced them.
  CUptiResult register_buffers() const;

  /// Returns a diagnostic for each kind of record that CUPTI refuses. Tracing peer copies makes
  /// each node of a graph up to 10% slower.
  std::vector<Diagnostic> start_records(core::Sink sink, ApiCalls which, bool with_peer_copies);
  /// The kinds for device work stay enabled where disabling them is unsafe.
  void stop_records(bool keep_kernels);

  /// From now on, and until detaching, CUPTI records migrations, if the options want them.
  void note_managed_memory();
  bool records_migrations() const { return records_migrations_; }

  void watch_launches(bool on);
  /// A graph under construction may be a capture that began before we attached.
  bool may_be_capturing() const { return open_captures_ != 0 || building_graph_; }

  /// Returns the cause of a failure, or nothing.
  std::string detach();

  /// Detaches after the grace period, when that is safe. Returns what is likely to block it.
  std::string detach_later(std::chrono::milliseconds grace);

  /// What would block an automatic or an explicit detach. It does not attach.
  std::string expected_detach_blocker(bool automatic);

  static void abandon_after_fork() noexcept;

  // The first two are set once `attach` has got that far.
  std::optional<Driver> driver;
  std::optional<Cupti> cupti;
  CorrelationWidener widener;
  CallRecorder calls{widener};
  HostFunctions host_functions;
  DeviceLaunchers device_launchers;
  /// Shared with a PC sampler, which is leaked if it cannot finish.
  std::shared_ptr<CubinStore> cubins = std::make_shared<CubinStore>();
  GraphNodes graph_nodes;
  KernelTracing kernels;
  std::atomic<CUptiResult> migration_error{CUPTI_SUCCESS};
  /// Makes a window's calls into CUPTI, which block while another thread's cudaFree or module load
  /// waits for a kernel.
  SerialExecutor executor{"cupti"};
  static inline ActivityBuffers buffers;

 private:
  std::optional<Diagnostic> load();
  std::optional<Diagnostic> subscribe();
  CUptiResult set_up();
  void enable_callbacks();
  void watch_waits(bool on);
  void on_call(Callback call);
  void act_on(const Callback& call);
  void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& data);
  void on_state(CUpti_CallbackId id, const CUpti_StateData& data);
  void try_to_detach();
  bool has_one_context();
  std::string detach_blocker() const;
  void finalise();

  static void CUPTIAPI on_callback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                   const void* data);
  static void CUPTIAPI on_request(std::uint8_t** buffer, std::size_t* size,
                                  std::size_t* max_records);
  static void CUPTIAPI on_return(CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t,
                                 std::size_t used);

  /// Static, since the buffer callbacks carry no context.
  static inline std::atomic<Attachment*> subscribed{nullptr};

  Client& client_;
  CUpti_SubscriberHandle subscriber_ = nullptr;
  std::optional<ApiFunctions> functions_;
  MemoryMappings mappings_;
  VendorThreads threads_;
  std::atomic<bool> wants_migrations_{true};
  std::atomic<bool> wants_cubins_{false};
  std::atomic<bool> records_migrations_{false};
  std::atomic<int> open_captures_{0};
  std::atomic<bool> building_graph_{false};
  std::atomic<bool> watching_launches_{false};
  std::atomic<int> contexts_listed_{-1};  // -1 unless they are being counted

  std::mutex detaching_;
  bool watching_waits_ = false;
  std::int64_t next_try_ns_ = 0;
  std::int64_t retry_ns_ = 0;
  std::int64_t counted_threads_ns_ = 0;
  bool single_threaded_ = false;
};

}  // namespace gpuprof::cuda
