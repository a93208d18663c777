// Lets JsonWriter::value take the types that several JSON documents share.
#pragma once

#include <gpuprof/diagnostic.hpp>

#include "base/json_writer.hpp"
#include "report/render/table.hpp"

namespace gpuprof {

void write_json_value(JsonWriter& json, const Device& device);
void write_json_value(JsonWriter& json, const Diagnostic& diagnostic);

namespace report {
void write_json_value(JsonWriter& json, const Cell& cell);
}  // namespace report

}  // namespace gpuprof
