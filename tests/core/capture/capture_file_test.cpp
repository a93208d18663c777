#include <sys/resource.h>

#include <csignal>
#include <random>

#include "core/capture/capture_file.hpp"
#include "core/capture/capture_layout.hpp"
#include "support/files.hpp"
#include "support/made_up.hpp"
#include "support/profiles.hpp"
#include "support/readers.hpp"

using namespace gpuprof;
using test::read_file;
using test::write_file;

namespace {

constexpr std::size_t byte_step = GPUPROF_TEST_SAMPLED != 0 ? 7 : 1;

Profile sample() {
  test::MadeUpWindow window;
  window.begin("step", 10);
  for (std::uint64_t n = 1; n <= 3; ++n) {
    const auto time = static_cast<std::int64_t>(n) * 100;
    window.call("cudaLaunchKernel", n, time, 20);
    window.kernel("_Z3addPf", n, time + 30, 50);
  }
  window.end(500);
  return window.stop(600);
}

std::string all_json(const Profile& profile) {
  std::string text;
  for (const View view : test::all_views()) text += profile.report(view).json();
  return text;
}

/// Exercises everything that reads a profile.
void use_fully(const Profile& profile) {
  for (const View view : test::all_views()) {
    const Report report = profile.report(view);
    CHECK(test::Json::accept(report.json()));
    CHECK_NOTHROW(test::parse_csv(report.csv()));
    CHECK_FALSE(report.text().empty());
  }
  const Completeness counts = profile.completeness();
  if (!detail::ProfileData::of(profile)->timeline().lacks_events()) {
    CHECK(counts.kept + counts.invalid + counts.untimed <=
          profile.activities().size() + profile.api_calls().size() + profile.scope_calls().size());
  }
  profile.waits();
}

struct Saved {
  Saved() { sample().save(path); }
  test::TemporaryFolder folder;
  std::string path = folder / "run.gpuprof";
};

}  // namespace

TEST_CASE_METHOD(Saved, "a saved profile loads as it was") {
  CHECK(all_json(Profile::load(path)) == all_json(sample()));
  const Profile two = sample() + sample();
  two.save(path);
  CHECK(Profile::load(path).windows() == 2);
  CHECK(all_json(Profile::load(path)) == all_json(two));
  Profile().save(path);
  CHECK(Profile::load(path).windows() == 0);
  CHECK(folder.entries() == 1);
}

TEST_CASE_METHOD(Saved, "a file that grows is read only as far as it went at the start") {
  const std::string whole = read_file(path);
  const std::size_t head_size = GENERATE(std::size_t{0}, core::signature_bytes);
  const auto scan = [&](bool grows) {
    write_file(path, whole.substr(0, whole.size() / 2));
    File file = File::open_to_read(path);
    std::string head;
    file.read(head, head_size);
    std::string seen;
    core::scan_capture_file(
        std::move(file), head, [] {},
        [&](ThreadId, std::string_view records) {
          seen += records;
          if (std::exchange(grows, false))
            File::open_to_append(path).write(whole.substr(whole.size() / 2));
        });
    return seen;
  };
  const std::string at_rest = scan(false);
  CHECK(at_rest.find("after " + std::to_string(whole.size() / 2) + " bytes") != std::string::npos);
  CHECK(scan(true) == at_rest);
  CHECK(read_file(path) == whole);
}

TEST_CASE_METHOD(Saved, "files joined with cat add up") {
  write_file(path, read_file(path) + read_file(path));
  CHECK(all_json(Profile::load(path)) == all_json(sample() + sample()));
}

TEST_CASE_METHOD(Saved,
                 "a file cut at any byte gives what is readable and says so, or a clear error") {
  const std::string whole = read_file(path);
  std::size_t most = 0;
  for (std::size_t size = 0; size < whole.size(); size += byte_step) {
    write_file(path, whole.substr(0, size));
    try {
      const Profile profile = Profile::load(path);
      CHECK(test::says(profile, "file_cut"));
      CHECK_FALSE(profile.complete());
      CHECK(profile.activities().size() >= most);
      most = profile.activities().size();
      if (size % 16 == 0) use_fully(profile);
    } catch (const Error& error) {
      CHECK(size < 80);
      CHECK_THAT(error.what(), has_text(path) && (has_text("cut short") || has_text("empty")));
    }
  }
  CHECK(most == 3);
}

TEST_CASE_METHOD(Saved, "a flipped bit is never silent, and costs only its block") {
  const std::string whole = read_file(path);
  for (std::size_t at = 0; at < whole.size(); at += byte_step) {
    std::string bytes = whole;
    bytes[at] = static_cast<char>(bytes[at] ^ (1 << at % 8));
    write_file(path, bytes);
    if (at < core::layout::file_header_size) {
      CHECK_THROWS_AS(Profile::load(path), Error);
      continue;
    }
    const Profile profile = Profile::load(path);
    CHECK(test::says(profile, "file_damaged"));
    CHECK(profile.activities().size() >= 2);
    if (at % 16 == 0) use_fully(profile);
  }
}

TEST_CASE_METHOD(Saved, "a missing block is noticed, and damage survives saving again") {
  std::string bytes = read_file(path);
  const std::size_t first = bytes.find("GPBK", bytes.size() / 2);
  bytes.erase(first, bytes.find("GPBK", first + 1) - first);
  write_file(path, bytes);
  Profile::load(path).save(path);
  CHECK(test::says(Profile::load(path), "file_damaged"));
}

TEST_CASE("records of any content under a good checksum never crash an analysis") {
  std::mt19937 random(7);
  const Profile original = sample() + Profile::load(test::data_file("format-1.gpuprof")) +
                           Profile::load(test::data_file("format-1-run.gpuprof"));
  for (int round = 0; round < (GPUPROF_TEST_SAMPLED != 0 ? 12 : 60); ++round) {
    core::Captures windows;
    for (const auto& window : detail::ProfileData::of(original)->windows()) {
      auto changed = std::make_shared<core::Capture>(~std::size_t{0});
      window->for_each_block([&](ThreadId thread, std::string_view records) {
        core::for_each_record(records, [&](core::RecordKind kind, std::string_view body) {
          std::string fields(body.substr(0, 100));
          if (random() % 8 == 0)
            fields.insert(random() % (fields.size() + 1), random() % 10, '\xff');
          if (random() % 8 == 0 && !fields.empty())
            fields[random() % fields.size()] = static_cast<char>(random());
          const auto code = static_cast<char>(random() % 20 == 0 ? random() % 70 : raw(kind));
          changed->append_in_memory(thread,
                                    std::string{code, static_cast<char>(fields.size())} + fields);
        });
      });
      windows.push_back(changed);
    }
    use_fully(detail::ProfileData::make_profile(windows));
  }
}

TEST_CASE_METHOD(Saved, "other files get an error that names the cause") {
  const std::string whole = read_file(path);
  const auto loading = [&](const std::string& bytes) {
    write_file(path, bytes);
    Profile::load(path);
  };
  CHECK_THROWS_WITH(loading("{\"traceEvents\": []}"), has_text("not a gpuprof capture"));
  CHECK_THROWS_WITH(loading("\x1f\x8b\x08"), has_text("gunzip"));
  CHECK_THROWS_WITH(loading(std::string(whole).erase(8, 1)), has_text("text mode"));
  CHECK_THROWS_WITH(loading(std::string(whole).replace(12, 1, "\x02")),
                    has_text("format version 2"));
  CHECK_THROWS_WITH(Profile::load(folder / "absent"), has_text("absent: No such file"));
  CHECK_THROWS_WITH(Profile::load(folder / ""), has_text("Is a directory"));
}

TEST_CASE_METHOD(Saved, "a failed save leaves the old file as it was") {
  const std::string before = read_file(path);
  rlimit old{};
  getrlimit(RLIMIT_FSIZE, &old);
  const rlimit small{100, old.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  std::string message;
  try {
    (sample() + sample()).save(path);
  } catch (const Error& error) {
    message = error.what();
  }
  setrlimit(RLIMIT_FSIZE, &old);
  std::signal(SIGXFSZ, handler);
  CHECK_THAT(message, has_text(path + ": File too large"));
  CHECK(read_file(path) == before);
  CHECK(folder.entries() == 1);
  CHECK_THROWS_WITH(sample().save(folder / "no/such/folder"), has_text("No such file"));
}

TEST_CASE_METHOD(Saved, "saving follows a link, and keeps the file's permissions") {
  namespace fs = std::filesystem;
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("run.gpuprof", folder / "link");
  (sample() + sample()).save(folder / "link");
  CHECK(fs::is_symlink(folder / "link"));
  CHECK(Profile::load(path).windows() == 2);
  CHECK(fs::status(path).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
}

TEST_CASE("the sample of format version 1 opens whole") {
  const Profile profile = Profile::load(test::data_file("format-1.gpuprof"));
  test::require_complete(profile);
  // Keys may be added to a report, but every stored one keeps its value.
  const test::Json now = test::Json::parse(profile.summary().json()).flatten();
  const test::Json then =
      test::Json::parse(read_file(test::data_file("format-1.summary.json"))).flatten();
  for (const auto& entry : then.items()) CHECK(now.at(entry.key()) == entry.value());
  CHECK(profile.scope("add slice").kernels == 20);
}

TEST_CASE("the sample of runs on a GPU opens whole, with its events or as totals") {
  const std::string path = test::data_file("format-1-run.gpuprof");
  const test::Json then =
      test::Json::parse(read_file(test::data_file("format-1-run.summary.json"))).flatten();
  for (const Profile& profile : {Profile::load(path), Profile::load_totals(path)}) {
    test::require_complete(profile);
    const test::Json now = test::Json::parse(profile.summary().json()).flatten();
    for (const auto& entry : then.items()) {
      if (!entry.key().ends_with("/fix")) CHECK(now.at(entry.key()) == entry.value());
    }
    // `gpuprof run` wrote the file, so the stored fix is respelled for its user.
    CHECK_THAT(profile.summary().text(), has_text("--keep-last asked for that"));
    CHECK(profile.scope({"step", "model", "layer"}).copies == 4);
    CHECK(profile.scope("all").memory.value().peak_bytes == std::uint64_t{11} << 20);
    CHECK(profile.ranks().rows.back().rank == 1U);
  }
}
