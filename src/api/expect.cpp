#include <gpuprof/expect.hpp>

#include "analysis/aggregate/stats.hpp"
#include "base/escape.hpp"
#include "expect/rule.hpp"
#include "report/profile_data.hpp"

namespace gpuprof::expect {

Subject::Subject(const Profile& profile) : data_(detail::ProfileData::of(profile)) {}

Subject::Subject(const ScopeDetail& scope)
    : data_(scope.source ? scope.source : detail::ProfileData::of(Profile{})), path_(scope.path) {}

std::string Subject::name() const {
  if (!path_) return "the profile";
  return path_->empty() ? "the work in no scope" : "scope " + json_string(analysis::joined(*path_));
}

Outcome Predicate::check(const Subject& subject) const {
  Outcome outcome = rule_->check(facts_about(subject.data_->timeline(), subject.path_));
  if (outcome.evidence.ends_with('\n')) outcome.evidence.pop_back();
  return outcome;
}

std::string Predicate::description() const {
  return rule_->description;
}

}  // namespace gpuprof::expect
