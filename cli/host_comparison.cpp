#include "cli/host_comparison.hpp"

#include "fabric/energy.hpp"
#include "io/reference_file.hpp"

namespace wafersim::cli {

std::vector<Option> HostComparison::with_options(std::vector<Option> options) {
  options.push_back({"compare-host", "", "also time the same work on this computer, and show CPU and GPU rooflines"});
  options.push_back({"references", "FILE.toml", "the CPUs and GPUs for --compare-host", "", Option::Role::input_file});
  return options;
}

HostComparison::HostComparison(Job& job) : job_(job) {
  const Arguments& arguments = job.arguments;
  if (arguments.has("compare-host")) {
    references_ =
        arguments.has("references") ? io::load_references(arguments.text("references")) : io::usual_references();
  } else if (arguments.has("references")) {
    refuse("--references needs --compare-host");
  }
}

void HostComparison::measure(const std::function<kernels::HostTiming(int)>& time) {
  if (references_.empty() || !job_.is_root()) return;
  const engine::Host& host = job_.options.host;
  timing_ = time(host.threads != 0 ? host.threads : host.cores());
  timing_->result = {};
}

void HostComparison::describe(const fabric::Result& run) const {
  if (!timing_) return;
  const double simulated = static_cast<double>(run.cycles()) / (1e6 * job_.machine.real(fabric::setting::clock));
  const auto speedup = [&](double seconds) { return simulated == 0 ? Json() : Json(seconds / simulated); };
  Json& comparison = job_.summary["compare_host"];
  comparison["bytes"] = std::llround(timing_->bytes);
  comparison["simulated"] = {{"seconds", simulated}, {"joules", fabric::EnergyModel(job_.machine).of_run(run).total()}};
  comparison["measured"] = {{"seconds", timing_->seconds},
                            {"simulated_speedup", speedup(timing_->seconds)},
                            {"gigabytes_per_second", 1e-9 * timing_->bytes / timing_->seconds},
                            {"threads", timing_->threads},
                            {"method", timing_->method}};
  for (const kernels::ReferenceDevice& device : references_) {
    comparison["rooflines"][device.name] = {{"seconds", device.seconds(timing_->bytes)},
                                            {"simulated_speedup", speedup(device.seconds(timing_->bytes))},
                                            {"joules", device.joules(timing_->bytes)}};
  }
}

}  // namespace wafersim::cli
