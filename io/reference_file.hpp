// The CPUs and GPUs that a run is compared with, as TOML files.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernels/host/reference.hpp"

namespace wafersim::io {

/// A table for each device: from text, from a file, and those that are built in from configs/references/.
std::vector<kernels::ReferenceDevice> parse_references(std::string_view text, const std::string& name);
std::vector<kernels::ReferenceDevice> load_references(const std::string& path);
std::vector<kernels::ReferenceDevice> usual_references();

}  // namespace wafersim::io
