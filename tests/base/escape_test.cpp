#include "base/escape.hpp"

#include <random>

#include "support/made_up.hpp"
#include "support/profiles.hpp"
#include "support/readers.hpp"

using namespace gpuprof;
using namespace std::string_literals;
using test::Json;

namespace {

/// A profile that has the text wherever text can be.
Profile with_text(const std::string& text) {
  test::MadeUpWindow window;
  window.add(core::DeviceDef{test::MadeUpWindow::source, 0, text, text});
  window.add(core::ThreadDef{ThreadId{1}, text});
  window.add(core::DiagnosticRecord{Severity::warning, text, text, text, text});
  window.begin(text, 0);
  window.call(text, 1, 10, 10);
  window.kernel(text, 1, 30, 10);
  window.end(50);
  return window.stop(100);
}

bool safe_for_terminals(const std::string& text) {
  const auto control = [](unsigned char byte) {
    return (byte < 0x20 && byte != '\n') || byte == 0x7f;
  };
  static_cast<void>(Json(text).dump());  // throws unless it is valid UTF-8
  return std::ranges::none_of(text, control) && text.find("\xc2\x9b") == std::string::npos &&
         text.find("\xe2\x80\xae") == std::string::npos;  // NOLINT(misc-misleading-bidirectional)
}

void check_outputs(const std::string& name) {
  const Profile profile = with_text(name);
  const Profile plain = with_text("plain");
  for (const View view : test::all_views()) {
    const Report report = profile.report(view);
    CHECK(Json::accept(report.json()));
    CHECK((safe_for_terminals(report.text()) && safe_for_terminals(report.csv()) &&
           safe_for_terminals(report.json())));
    CHECK(std::ranges::count(report.text(), '\n') ==
          std::ranges::count(plain.report(view).text(), '\n'));
    const test::CsvRows rows = test::parse_csv(report.csv());
    CHECK(rows.size() == test::parse_csv(plain.report(view).csv()).size());
    CHECK(std::ranges::none_of(rows, [](const auto& row) {
      return std::ranges::any_of(row, [](const std::string& field) {
        const std::size_t first = field.find_first_not_of(' ');
        return first != std::string::npos && "=+-@\t\r"s.find(field[first]) != std::string::npos;
      });
    }));
  }
}

}  // namespace

TEST_CASE("awkward names stay text in every view and format") {
  for (const std::string& name :
       {R"(say "hi", twice)"s, R"(operator""_km\)"s, "two\nlines\r\n"s, "\x01\x7f\0zero"s,
        "\x1b[2J\x1b]0;title\a"s,
        "\xc2\x9b"
        "31m"s,
        "=cmd|' /C calc'!A0"s, "+1"s, "-1"s, "@SUM(A1)"s, "\t=1"s, "  =1"s, "\xff\xfe"s,
        "\xc0\xaf"s, "\xed\xa0\x80"s, "\xf4\x90\x80\x80"s, "cut \xe2\x82"s,
        "fourteen bytes\xe2\x82\xac"s, ""s}) {
    INFO(printable(name));
    check_outputs(name);
  }
}

TEST_CASE("random bytes stay text") {
  std::mt19937 random(5);
  // NOLINTNEXTLINE(misc-misleading-bidirectional)
  const std::string alphabet = "\",\n\r\t=\\ a\x1b\0\x7f\xc2\x9b\xe2\x80\xae\xf0\x9f\xed\xff"s;
  for (int round = 0; round < 60; ++round) {
    std::string name;
    for (auto size = random() % 20; size > 0; --size) name += alphabet[random() % alphabet.size()];
    INFO(printable(name));
    check_outputs(name);
  }
}

TEST_CASE("valid text comes back from JSON exactly, and from CSV unless it needs defusing") {
  const std::string name = "f<\"a\", b>\\ größe 日本 🙂";
  CHECK(Json::parse(with_text(name + "\n\x1b\0"s).summary().json())["gpu_activities"][0]["name"] ==
        name + "\n\x1b\0"s);
  CHECK(test::parse_csv(with_text(name).summary().csv()).at(2).back() == name);
  CHECK(json_string("a\xff") == R"("a\ufffd")");
  CHECK(printable("a\xff\x1b\n") == R"(a\xff\x1b\n)");
  CHECK(csv_string("=1") == R"("'=1")");
}
