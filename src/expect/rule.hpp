#pragma once

#include "expect/facts.hpp"

namespace gpuprof::detail {

/// The implementation of a Predicate.
struct Rule {
  std::string description;
  std::function<expect::Outcome(const expect::Facts&)> check;
};

}  // namespace gpuprof::detail

namespace gpuprof::expect {

using Truth = Outcome::Truth;

inline Predicate make_predicate(std::string description,
                                std::function<Outcome(const Facts&)> check) {
  return Predicate(
      std::make_shared<detail::Rule>(detail::Rule{std::move(description), std::move(check)}));
}

/// The outcome of a predicate that the facts cannot decide.
inline Outcome undecided(const std::string& evidence, const std::string& gap) {
  return {
      Truth::unknown,
      evidence + "That is not enough to decide, since the profile is incomplete: " + gap + "\n"};
}

}  // namespace gpuprof::expect
