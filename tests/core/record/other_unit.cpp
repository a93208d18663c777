static_assert(__COUNTER__ == 0);

#include "core/record/inline_scopes.hpp"

void two_scopes_in_other_unit() {
  two_scopes();
}
