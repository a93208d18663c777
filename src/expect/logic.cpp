// Predicates that are made of others. The logic has three values, so that no combination turns a
// gap in the profile into a pass.
#include "expect/rule.hpp"

namespace gpuprof::expect {
namespace {

/// `deciding` is the value that decides the result alone: `fails` for and, `holds` for or.
Predicate joined(const Predicate& first, const Predicate& second, const char* word,
                 Truth deciding) {
  const auto bracketed = [&](const std::string& text) {
    const bool mixed = text.find(deciding == Truth::fails ? " or " : " and ") != std::string::npos;
    return mixed ? '(' + text + ')' : text;
  };
  return make_predicate(bracketed(first.description()) + word + bracketed(second.description()),
                        [one = first.rule(), other = second.rule(), deciding](const Facts& facts) {
                          const Outcome left = one->check(facts);
                          const Outcome right = other->check(facts);
                          Outcome both{left.truth == right.truth ? left.truth : Truth::unknown};
                          if (left.truth == deciding || right.truth == deciding)
                            both.truth = deciding;
                          for (const Outcome* part : {&left, &right}) {
                            if (part->truth == both.truth) both.evidence += part->evidence;
                          }
                          return both;
                        });
}

}  // namespace

Predicate operator!(const Predicate& predicate) {
  return make_predicate("not (" + predicate.description() + ")",
                        [rule = predicate.rule()](const Facts& facts) {
                          Outcome outcome = rule->check(facts);
                          if (outcome.truth != Truth::unknown)
                            outcome.truth = outcome ? Truth::fails : Truth::holds;
                          return outcome;
                        });
}

Predicate operator&&(const Predicate& first, const Predicate& second) {
  return joined(first, second, " and ", Truth::fails);
}

Predicate operator||(const Predicate& first, const Predicate& second) {
  return joined(first, second, " or ", Truth::holds);
}

Predicate each_call(const Predicate& predicate) {
  return make_predicate("in each call " + predicate.description(), [rule = predicate.rule()](
                                                                       const Facts& facts) {
    if (!facts.of_pass) return rule->check(facts);  // it is a single call already
    if (!facts.gaps.details.empty()) return undecided("", facts.gaps.details);
    if (facts.passes == 0) return undecided("", "It has no calls.");
    std::optional<Outcome> unknown;
    for (std::size_t pass = 0; pass < facts.passes; ++pass) {
      Outcome outcome = rule->check(facts.of_pass(pass));
      outcome.evidence.insert(
          0, "In call " + std::to_string(pass + 1) + " of " + std::to_string(facts.passes) + ":\n");
      if (outcome.truth == Truth::fails) return outcome;
      if (outcome.truth == Truth::unknown && !unknown) unknown = std::move(outcome);
    }
    if (unknown) return *unknown;
    if (!facts.gaps.operations.empty())
      return undecided("", facts.gaps.operations);  // a call may be lost
    return Outcome{Truth::holds, "It holds in all " + std::to_string(facts.passes) + " calls.\n"};
  });
}

}  // namespace gpuprof::expect
