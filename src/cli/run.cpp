// `gpuprof run`. The program records itself into files; the reports are made here, from those.
#include <gpuprof/io.hpp>

#include <dlfcn.h>
#include <sys/wait.h>

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "base/progress_line.hpp"
#include "base/shared_library.hpp"
#include "base/whole_files.hpp"
#include "cli/child.hpp"
#include "cli/commands.hpp"
#include "core/inject/environment.hpp"
#include "core/inject/run/output.hpp"
#include "core/inject/run/printing.hpp"
#include "core/inject/run/status_messages.hpp"
#include "core/record/session/file_names.hpp"

namespace gpuprof::cli {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using run::StatusMessage;

// The same exit statuses as env(1) has.
constexpr int own_failure = 125;
constexpr int cannot_execute = 126;
constexpr int not_found = 127;

class TemporaryFolder {
 public:
  TemporaryFolder() : path_(fs::absolute(core::temporary_folder()) / "gpuprof-XXXXXX") {
    if (mkdtemp(path_.data()) != nullptr) return;
    throw Error("cannot create a folder in " + core::temporary_folder() + ": " +
                std::generic_category().message(errno) + ". Set TMPDIR.");
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

std::string library_path() {
  return fs::canonical(
      SharedLibrary::path_of(reinterpret_cast<void (*)()>(dlsym(RTLD_DEFAULT, "gpuprof_version"))));
}

void refuse_existing(const std::string& path, bool force) {
  if (fs::is_directory(path)) throw Error("-o: " + path + " is a folder");
  if (!force && fs::exists(path) && !is_special_file(path))
    throw Error(path + " exists. Add -f to overwrite it.");
}

void import_captures(const RunRequest& request) {
  const run::Settings& settings = request.settings;
  const std::string output =
      settings.output.empty() ? "" : session::expand_file_name(settings.output);
  if (!output.empty()) refuse_existing(output, settings.force_overwrite);
  run::Printer printer(settings, true);
  std::vector<std::string> captures = request.imports;
  if (!output.empty()) captures.push_back(output);
  printer.check_log(captures);
  if (!settings.quiet) ProgressMeter::show_from_now_on();
  const bool only_totals =
      output.empty() ? !settings.prints_events() : settings.options.summary_only;
  const Profile total = only_totals ? io::load_totals(request.imports) : io::load(request.imports);
  remove_unfinished_files_on_signals();
  if (!output.empty()) total.save(output);
  printer.print(0, total);
}

class Run {
 public:
  explicit Run(const RunRequest& request)
      : request_(request),
        settings_(request.settings),
        printer_(settings_, true),
        run_(run::RunIdentity::begin(folder_.path())) {}

  /// Returns the program's wait status.
  int execute() {
    prepare();
    int status = 0;
    {
      Child child(request_.command);
      child_ = child.id();
      printer_.clear_log(child_);
      reserve_output();
      status = await(child);
    }
    // From here on, the program's status is what counts.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    if (!settings_.quiet && !core::Rank::of_this_process().has_peers())
      ProgressMeter::show_from_now_on();
    try {
      conclude();
    } catch (const std::exception& error) {
      fail(error.what(), own_failure);
      if (status == 0) status = W_EXITCODE(own_failure, 0);
    }
    return status;
  }

 private:
  void prepare() {
    if (settings_.options.summary_only && settings_.prints_events())
      throw Error("--summary-only keeps no events, and a view that you asked for needs them");
    warn_of_ignored_variables();
    printer_.check_log(settings_.output.empty()
                           ? std::vector<std::string>()
                           : std::vector{session::expand_file_name(settings_.output)});
    if (const auto other_name = run::name_if_taken(settings_)) {
      fail("another run is still writing " + settings_.output + ", so this one writes " +
               settings_.output + ".PID",
           0);
      settings_.output = *other_name;
    }
    run::reserve_status_space(folder_.path());
    // The program only records. What concerns the reports stays here.
    run::Variables passed;
    for (const auto& [option, text] : request_.given.items) {
      if ((option->places & options::in_report) != 0) continue;
      std::string& value = passed[option->name(options::Spelling::variable)];
      value.append(value.empty() ? "" : ",").append(text);
    }
    passed.erase(run::variable::print);
    // A --print flag may have implied these.
    if (settings_.options.api_calls == ApiCalls::all)
      passed[options::find("api_calls").name(options::Spelling::variable)] = "all";
    if (settings_.options.stacks == Stacks::all)
      passed[options::find("stacks").name(options::Spelling::variable)] = "all";
    passed.erase(run::variable::log_file);
    passed[run::variable::output] = settings_.output;
    if (settings_.output.empty()) {
      std::string& pattern = passed[run::variable::output];
      for (const char character : folder_.path())
        pattern.append(character == '%' ? 2 : 1, character);
      pattern += "/%p.gpuprof";
    } else {
      check_output();
    }
    run::set_environment(passed);
    for (const std::string& module : run::inject(library_path())) {
      fail(module +
               " is missing, so HIP programs, or those under NVIDIA's OpenCL loader, may go "
               "unseen. Keep it beside libgpuprof.so.",
           0);
    }
  }

  void check_output() {
    const std::string path = session::expand_file_name(settings_.output);
    const bool own_name = session::names_the_process(settings_.output);
    if (!own_name) refuse_existing(path, settings_.force_overwrite);
    // A launcher leaves no file under the name itself.
    if (!own_name) refuse_existing(path + ".rank0", settings_.force_overwrite);
    if (is_special_file(path)) {
      if (!settings_.sections.empty())
        throw Error("a report cannot be made from " + path + ", which is not a regular file");
      return;
    }
    fs::remove(File::create_beside(path).path());
  }

  /// Only once the program has started: a mistyped name must not cost an older capture.
  void reserve_output() {
    if (settings_.output.empty()) return;
    output_ = session::expand_file_name(settings_.output, child_);
    try {
      write_placeholder(
          {"nothing_recorded", Severity::error, "core",
           "The program is still starting, or was killed before it recorded anything.",
           "Let it run for longer."});
    } catch (const Error&) {
      // The program meets the same error, and reports it.
    }
  }

  void write_placeholder(const Diagnostic& diagnostic) const {
    if (!output_.empty() && !is_special_file(output_))
      run::write_placeholder(output_, run_, diagnostic, settings_.force_overwrite);
  }

  /// Each recorded process enforces the timeout on itself. This also ends a script that would
  /// otherwise go on to start more of them.
  int await(Child& child) {
    using Clock = std::chrono::steady_clock;
    const auto started = Clock::now();
    auto deadline = Clock::time_point::max() - 1h;
    for (bool explained = false, counting = false;;) {
      if (const auto status = child.wait(settings_.timeout ? 100ms : 1h)) return *status;
      if (!settings_.timeout) continue;
      const auto now = Clock::now();
      if (!counting && (counting = !run::read_status_messages(folder_.path()).empty()))
        deadline = now + *settings_.timeout;
      if (now > deadline + 2s && !std::exchange(terminated_, true)) kill(child.id(), SIGTERM);
      if (now > deadline + 10s) kill(child.id(), SIGKILL);
      if (!counting && now > started + *settings_.timeout && !std::exchange(explained, true)) {
        fail(
            "the timeout counts from when the program starts CUDA, OpenCL or HIP, as in nvprof, "
            "and "
            "it has not yet",
            0);
      }
    }
  }

  void conclude() {
    const std::vector<StatusMessage> messages = run::read_status_messages(folder_.path());
    const auto has_posted = [&](long process, StatusMessage::Kind kind) {
      return std::ranges::any_of(messages, [&](const StatusMessage& item) {
        return item.process == process && item.kind == kind;
      });
    };
    bool any_file = false;
    bool any_loss = false;
    const auto any = [&](StatusMessage::Kind kind) {
      return std::ranges::count(messages, kind, &StatusMessage::kind);
    };
    if (terminated_ || any(StatusMessage::timed_out) != 0)
      printer_.warn(child_, "The timeout was reached, so the program was ended.");
    for (const StatusMessage& item : messages) {
      if (item.kind == StatusMessage::problem) printer_.warn(item.process, item.text);
      any_loss = any_loss || item.kind == StatusMessage::problem;
      if (item.kind == StatusMessage::started && !has_posted(item.process, StatusMessage::ended) &&
          !has_posted(item.process, StatusMessage::file)) {
        any_loss = true;
        printer_.warn(
            item.process,
            "This process was killed, called exec or still runs, and has written nothing.");
      }
      // A process that only made API calls, as mpirun does when it lists OpenCL devices, is noise.
      if (item.kind == StatusMessage::file && has_posted(item.process, StatusMessage::only_calls) &&
          any(StatusMessage::file) > 1) {
        if (!is_special_file(item.text)) fs::remove(item.text);
      } else if (item.kind == StatusMessage::file) {
        any_file = true;
        report_on(item.process, item.text);
      }
    }
    // Without room for the messages, the program's file may still have been written elsewhere.
    if (!any_file && !output_.empty() && run::was_written_by(output_, run_))
      return report_on(child_, output_);
    if (!any_file) return report_nothing(any_loss);
    if (!output_.empty()) run::remove_placeholder(output_, run_);
  }

  void report_on(long process, const std::string& path) {
    if (settings_.options.stacks >= Stacks::native && !settings_.output.empty())
      store_symbols(process, path);
    if (!settings_.sections.empty()) {
      if (process == child_) printer_.inform(process, "Profiling application: " + command_line());
      printer_.print(process, printer_.load(path));
    }
    if (!settings_.output.empty()) printer_.inform(process, "Generated result file: " + path);
  }

  /// A file that is still being written is left as it is, and so is one that this fails for. Its
  /// symbols are then looked up when it is read.
  void store_symbols(long process, const std::string& path) {
    try {
      if (!is_special_file(path) && File::open_to_read(path).try_lock())
        io::with_symbols(Profile::load(path)).save(path);
    } catch (const Error& error) {
      printer_.warn(process, std::string("The stacks' symbols were not stored: ") + error.what());
    }
  }

  void report_nothing(bool any_loss) {
    const std::string tool = core::other_cuda_tool();
    const bool is_full = !run::post_status(folder_.path(), StatusMessage::ended);
    const std::string cause =
        is_full         ? "nothing can be written in " + core::temporary_folder()
        : any_loss      ? "the program was cut short, or its recording failed"
        : !tool.empty() ? "gpuprof stepped aside for " + tool
        : settings_.from_start
            ? "gpuprof saw no use of CUDA, OpenCL or HIP before the program ended"
            : "the program started no window, or did no work in one";
    const Diagnostic diagnostic{"nothing_recorded",
                                any_loss || is_full ? Severity::error : Severity::info, "core",
                                "Nothing was recorded: " + cause + ".",
                                is_full ? "Free some space there, or set TMPDIR."
                                        : "If something should have been, run `gpuprof doctor`."};
    printer_.warn(child_, diagnostic.message + " " + diagnostic.fix);
    write_placeholder(diagnostic);
  }

  std::string command_line() const {
    std::string line;
    for (const std::string& word : request_.command)
      line.append(line.empty() ? "" : " ").append(word);
    return line;
  }

  const RunRequest& request_;
  run::Settings settings_;
  TemporaryFolder folder_;
  run::Printer printer_;
  run::RunIdentity run_;
  std::string output_;  // the name for the program itself
  pid_t child_ = 0;
  bool terminated_ = false;
};

}  // namespace

int run_command(const std::vector<std::string>& arguments, bool spelled_out) {
  // Until it is known that a program is meant, a mistake is ordinary bad usage.
  const auto is_flag = [](const std::string& word) { return word.starts_with('-'); };
  const bool imports =
      !arguments.empty() && (arguments[0] == "-i" || arguments[0].starts_with("--import-profile"));
  int failure = imports || (!spelled_out && std::ranges::all_of(arguments, is_flag))
                    ? bad_usage_or_input
                    : own_failure;
  std::optional<RunRequest> request;
  try {
    request = parse_run_flags(arguments);
    if (!request) return 0;
    failure = request->imports.empty() ? own_failure : bad_usage_or_input;
    if (!request->imports.empty()) return import_captures(*request), 0;
    const int status = Run(*request).execute();
    return end_like(status);
  } catch (const Child::NotStarted& error) {
    return fail("cannot run " + request->command[0] + ": " + error.code().message() +
                    hint_if_file(request->command[0]),
                error.code() == std::errc::no_such_file_or_directory ? not_found : cannot_execute);
  } catch (const std::exception& error) {
    return fail(error.what(), failure);
  }
}

}  // namespace gpuprof::cli
